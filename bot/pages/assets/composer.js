// The message box: who is speaking, the reply being written, and completion of names and commands.
"use strict";

const COMMAND = "/chimein";

class Composer {
  #box = byId("text");
  #list = byId("suggestions");
  #names = JSON.parse(sessionStorage.getItem("names") ?? "[]");
  #suggestions = [];
  #chosen = 0;
  #replyTo = null;
  #typedAt = 0;
  #room;
  name = sessionStorage.getItem("name");

  /** `room` has send(), people(), focusLatest(), and what the server said in its welcome. */
  constructor(room) {
    this.#room = room;
    byId("composer").addEventListener("submit", (event) => { event.preventDefault(); this.#submit(); });
    byId("cancel-reply").addEventListener("click", () => this.replyTo(null));
    byId("file").addEventListener("change", (event) => this.#upload(event.target));
    byId("new-name").addEventListener("change", (event) => this.#addName(event.target));
    byId("new-name").addEventListener("keydown", (event) => {
      if (event.key === "Enter") { event.preventDefault(); this.#addName(event.target); }
    });
    this.#box.addEventListener("input", () => this.#onInput());
    this.#box.addEventListener("keydown", (event) => this.#onKey(event));
    this.#box.addEventListener("blur", () => this.#suggest([]));
  }

  /** A newcomer starts under a name that nobody present is using. */
  join(present) {
    const usual = ["ann", "bo", "cy"].filter((name) => name !== this.#room.bot.toLowerCase());
    if (!this.#names.length) this.#names = usual;
    this.#speakAs(this.name ?? usual.find((name) => !present.includes(name)) ?? `guest ${present.length}`);
  }

  focus() { this.#box.focus(); }

  complain(text) {
    byId("problem").textContent = text;
    byId("problem").hidden = !text;
  }

  replyTo(message) {
    this.#replyTo = message?.id ?? null;
    byId("replying").hidden = !message;
    byId("replying-to").textContent = message ? `Replying to ${message.author}: ${message.text}` : "";
    this.focus();
  }

  /** The message is gone, so its words must not stay here. */
  forget(id) {
    if (this.#replyTo === id) this.replyTo(null);
  }

  #speakAs(name) {
    this.name = name;
    this.#names = [...new Set([...this.#names, name])].slice(-8);
    sessionStorage.setItem("name", name);
    sessionStorage.setItem("names", JSON.stringify(this.#names));
    byId("names").replaceChildren(...this.#names.map((each) => el("button", {
      type: "button",
      "aria-pressed": String(each === name),
      onclick: () => { this.#speakAs(each); this.focus(); },
    }, each)));
    this.#box.placeholder = `Write as ${name}, or @${this.#room.bot}`;
    this.#room.send({ type: "here" });
  }

  #addName(input) {
    const name = input.value.normalize().trim().replace(/\s+/g, " ");
    if (!name) return;
    if (name.toLowerCase() === this.#room.bot.toLowerCase()) return this.complain(`${name} is the bot's name; choose another.`);
    if (!/^[\p{L}\p{M}\p{N}_ .'’\u200c\u200d-]+$/u.test(name) || !/[\p{L}\p{N}]/u.test(name)) {
      return this.complain("Choose a name of letters, digits, spaces, dots and dashes.");
    }
    input.value = "";
    this.complain("");
    this.#speakAs(name);
    this.focus();
  }

  #submit(file) {
    const text = this.#box.value.trim();
    if (!text) return;
    const { commands, limits } = this.#room;
    if (text.length > limits.text) return this.complain(`A message may hold ${counted(limits.text, "character")}; shorten it.`);
    if (!file && commands.some((c) => c.takesFile && text === `${COMMAND} ${c.name}`)) return byId("file").click();
    if (!this.#room.send({ type: "say", text: file ? `${text} upload` : text, reply_to: this.#replyTo, file })) {
      return this.complain("Not sent: the room cannot be reached. Your text is still here.");
    }
    this.#box.value = "";
    this.#typedAt = 0;
    this.complain("");
    this.replyTo(null);
    this.#suggest([]);
  }

  #upload(input) {
    const [file] = input.files;
    if (!file) return;
    const reader = new FileReader();
    reader.onload = () => this.#submit({ name: file.name, content: reader.result.split(",")[1] ?? "" });
    if (file.size <= this.#room.limits.file) reader.readAsDataURL(file);
    else this.complain(`A file may be ${this.#room.limits.file / 2 ** 20} MB; choose a smaller one.`);
    input.value = "";
  }

  #onInput() {
    const before = this.#box.value.slice(0, this.#box.selectionStart);
    if (before && !before.startsWith("/") && Date.now() - this.#typedAt > 2000) {
      this.#typedAt = Date.now();
      this.#room.send({ type: "typing" });
    }
    const at = before.match(/(?:^|\s)@([^@\n]{0,32})$/);
    if (at) {
      const start = before.length - at[1].length - 1;
      const names = [...new Set([...this.#room.people(), ...this.#names])]
        .filter((name) => name !== this.name && name.toLowerCase().startsWith(at[1].toLowerCase()));
      this.#suggest(names.map((name) => ({ start, text: `@${name}`, label: name })));
    } else if (before.startsWith("/")) {
      const typed = before.toLowerCase();
      const fits = ({ name }) => [`${COMMAND} ${name}`, `/${name}`, `/${name.split(" ").pop()}`]
        .some((way) => way.startsWith(typed));
      const commands = this.#room.commands.some((c) => typed === `${COMMAND} ${c.name}`) ? [] : this.#room.commands;
      this.#suggest(commands.filter(fits).map((c) => ({ start: 0, text: `${COMMAND} ${c.name}`, label: c.usage, about: c.about })));
    } else {
      this.#suggest([]);
    }
  }

  #suggest(suggestions, chosen = 0) {
    this.#suggestions = suggestions;
    this.#chosen = chosen;
    this.#list.hidden = !suggestions.length;
    this.#list.replaceChildren(...suggestions.map((suggestion, index) => el("li", {
      id: `suggestion-${index}`,
      role: "option",
      "aria-selected": String(index === chosen),
      onmousedown: (event) => { event.preventDefault(); this.#accept(suggestion); },
    }, el("b", {}, suggestion.label), suggestion.about && el("span.soft", {}, suggestion.about))));
    if (suggestions.length) this.#box.setAttribute("aria-activedescendant", `suggestion-${chosen}`);
    else this.#box.removeAttribute("aria-activedescendant");
    this.#list.children[chosen]?.scrollIntoView({ block: "nearest" });
  }

  #accept({ start, text }) {
    this.#box.setRangeText(`${text} `, start, this.#box.selectionStart, "end");
    this.#suggest([]);
  }

  #onKey(event) {
    const count = this.#suggestions.length;
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (event.isComposing || event.shiftKey) return;
    if (count && step) this.#suggest(this.#suggestions, (this.#chosen + step + count) % count);
    else if (count && ["Enter", "Tab"].includes(event.key)) this.#accept(this.#suggestions[this.#chosen]);
    else if (event.key === "Escape") count ? this.#suggest([]) : this.replyTo(null);
    else if (event.key === "Enter") this.#submit();
    else if (step === -1 && !this.#box.value) this.#room.focusLatest();
    else return;
    event.preventDefault();
  }
}
