// The room: its socket, the list of messages, and the panel beside them.
"use strict";

const NEEDS_TOKEN = 4401;
const TYPING_LASTS = 4000;
const UNDO_LASTS = 5000;
const ZONE = Intl.DateTimeFormat().resolvedOptions().timeZone;

class Room {
  bot = "";
  commands = [];
  limits = {};
  #composer = new Composer(this);
  #list = byId("messages");
  #shown = new Map(); // By id: the message, its element, and whether its explanation is open.
  #conversations = new Conversations();
  #alone = null;
  #tapped; // The id of the message whose buttons a phone shows.
  #typists = new Map();
  #state = { present: [], waiting: [] };
  #clockGap = 0;
  #socket;
  #setting = {};
  #deleting = new Map(); // By id: the timer of each deletion that can still be undone.
  #isFollowing = true; // Whether the list moves down with new messages.

  constructor() {
    byId("sample").addEventListener("click", () => this.send({ type: "sample" }));
    byId("console").addEventListener("click", (event) => {
      event.preventDefault();
      this.send({ type: "console" });
    });
    byId("modes").addEventListener("change", (event) => this.#set("mode", event.target.value));
    byId("chattiness").addEventListener("change", (event) => this.#set("chattiness", event.target.value));
    byId("chattiness").addEventListener("input", (event) => { byId("chattiness-value").textContent = event.target.value; });
    byId("show-panel").addEventListener("click", ({ target }) => {
      const isOpen = document.body.classList.toggle("in-panel");
      target.setAttribute("aria-expanded", String(isOpen));
      target.textContent = isOpen ? "Chat" : "Settings";
    });
    byId("door").addEventListener("cancel", (event) => event.preventDefault());
    byId("door-form").addEventListener("submit", (event) => {
      event.preventDefault();
      sessionStorage.setItem("token", byId("token").value);
      this.#connect();
    });
    this.#list.addEventListener("keydown", (event) => this.#onKey(event));
    for (const type of ["focusin", "focusout"]) this.#list.addEventListener(type, (event) => this.#setTabStops(type === "focusin" ? event.target : event.relatedTarget));
    this.#list.addEventListener("click", ({ target }) => {
      this.#tapped = target.closest(".message")?.dataset.id;
      for (const entry of this.#shown.values()) this.#mark(entry);
      target.closest(".message")?.querySelector(".actions")?.scrollIntoView({ block: "nearest" });
    });
    this.#followNewMessages();
    addEventListener("pagehide", () => { for (const id of this.#deleting.keys()) this.send({ type: "delete", id }); });
    setInterval(() => this.#tick(), 250);
    this.#connect();
  }

  send(request) {
    const isOpen = this.#socket.readyState === WebSocket.OPEN && this.bot;
    if (isOpen) this.#socket.send(JSON.stringify({ ...request, name: this.#composer.name, zone: ZONE }));
    if (request.type === "say") this.#scrollDown();
    return isOpen;
  }

  people() {
    const authors = [...this.#shown.values()].map(({ message }) => message.author).reverse();
    return [this.bot, ...authors, ...this.#state.present];
  }

  focusLatest() { [...this.#shown.values()].pop()?.element.focus(); }

  /** Only scrolling up stops it. A list that grows, shrinks or is hidden for a while does not. */
  #followNewMessages() {
    const scroller = byId("scroller");
    let before = 0;
    scroller.addEventListener("scroll", () => {
      if (!scroller.clientHeight) return;
      if (scroller.scrollHeight - scroller.scrollTop - scroller.clientHeight < 80) this.#isFollowing = true;
      else if (scroller.scrollTop < before) this.#isFollowing = false;
      before = scroller.scrollTop;
    });
    new ResizeObserver(() => { if (this.#isFollowing) this.#scrollDown(); }).observe(scroller);
  }

  /** The list is one stop for Tab. The buttons of a message join in once it has the focus. */
  #setTabStops(focused = document.activeElement) {
    const items = [...this.#list.querySelectorAll(".message")];
    const current = focused?.closest?.(".message");
    for (const item of items) {
      item.tabIndex = item === (current ?? items.at(-1)) ? 0 : -1;
      for (const control of item.querySelectorAll("button, a, pre")) control.tabIndex = item === current ? 0 : -1;
    }
  }

  #connect() {
    const token = sessionStorage.getItem("token");
    const socket = this.#socket = new WebSocket(new URL("socket", location.href).href.replace(/^http/, "ws"));
    socket.onopen = () => socket.send(token ?? "");
    socket.onmessage = ({ data }) => this.#receive(JSON.parse(data));
    socket.onclose = ({ code }) => {
      byId("sample").disabled = true;
      this.#typists.clear();
      this.#showState({ ...this.#state, waiting: [], loading: [], now: Date.now() }, false);
      if (code !== NEEDS_TOKEN) {
        byId("status").textContent = "The room cannot be reached. Trying again…";
        setTimeout(() => this.#connect(), 1500);
        return;
      }
      if (token) byId("door-hint").textContent = "That is not the token. Try again.";
      if (!byId("door").open) byId("door").showModal();
    };
  }

  #receive(frame) {
    switch (frame.type) {
      case "welcome": this.#start(frame); break;
      case "message": this.#show(frame.message, true); break;
      case "removed": this.#remove(frame.id); break;
      case "erased": this.#dropPrivateAnswers(); break;
      case "state": this.#showState(frame.state); break;
      case "typing": this.#typists.set(frame.name, frame.on ? Date.now() : 0); break;
      case "notice": this.#list.append(el("li.notice", {}, richText(frame.by ? `${frame.by}: ${frame.text}` : frame.text, true))); break;
      case "private": this.#list.append(privateAnswer(frame)); break;
      case "approval": this.#showApproval(frame); break;
      case "console": location.assign(`console/${frame.key}`); break;
      case "refused": this.#composer.complain(frame.text); break;
    }
    byId("empty").hidden = this.#list.children.length > 0;
    this.#tick();
    this.#setTabStops();
    if (this.#isFollowing) this.#scrollDown();
  }

  #start({ bot, commands, limits, hasDemoDocs, messages, state }) {
    Object.assign(this, { bot, commands, limits });
    byId("door").close();
    byId("demo-hint").hidden = !hasDemoDocs;
    for (const timer of this.#deleting.values()) clearTimeout(timer); // After a restart, its id is another message's.
    this.#deleting.clear();
    for (const id of this.#shown.keys()) this.#composer.forget(id);
    clock.timeZone = state.zone;
    this.#shown.clear();
    this.#list.replaceChildren();
    this.#conversations = new Conversations();
    this.#alone = null;
    for (const message of messages) this.#show(message, false);
    this.#showState(state);
    this.#composer.join(state.present);
    if (matchMedia("(pointer: fine)").matches) this.#composer.focus();
    this.#scrollDown();
  }

  #show(message, isNews) {
    const before = this.#shown.get(message.id);
    const entry = { message, isOpen: before?.isOpen ?? false };
    entry.element = drawMessage(message, {
      target: this.#shown.get(message.replyTo)?.message,
      conversation: message.conversation && this.#conversations.numberOf(message.conversation),
      onConversation: () => this.#showAlone(this.#alone === message.conversation ? null : message.conversation),
      time: new Date(message.time).toLocaleTimeString([], { hour: "2-digit", minute: "2-digit", hourCycle: "h23", ...clock }),
      isOpen: entry.isOpen,
      onToggle: (isOpen) => { entry.isOpen = isOpen; },
    });
    if (message.buttons) {
      const buttons = message.buttons.map((label, button) =>
        el("button", { onclick: () => this.send({ type: "press", id: message.id, button }) }, label));
      entry.element.querySelector(".text").append(el("p.buttons", {}, buttons));
    }
    entry.element.append(this.#actions(message));
    if (this.#deleting.has(message.id)) this.#offerUndo(entry);
    entry.element.tabIndex = -1;
    entry.element.dataset.id = message.id;
    this.#shown.set(message.id, entry);
    this.#mark(entry);
    if (before) replaceKeepingFocus(before.element, entry.element);
    else this.#list.append(entry.element);
    if (isNews && before?.message.text !== message.text) {
      this.#typists.delete(message.author);
      byId("spoken").textContent = `${message.author}: ${message.text}`;
    }
    if (isNews) this.#redrawRepliesTo(message.id);
  }

  /** Without a text, the request is over. */
  #showApproval({ id, text }) {
    byId(`approval-${id}`)?.remove();
    if (!text) return;
    const button = (type, label) => el("button", { onclick: () => this.send({ type, id }) }, label);
    this.#list.append(el("li.private", { id: `approval-${id}` }, richText(text, true), button("allow", "Run it"), " ", button("decline", "Don't")));
    byId("spoken").textContent = text;
  }

  #remove(id) {
    const element = this.#shown.get(id)?.element;
    if (element?.contains(document.activeElement)) this.#composer.focus();
    element?.remove();
    this.#shown.delete(id);
    this.#composer.forget(id);
    byId("spoken").textContent = "";
    this.#redrawRepliesTo(id);
  }

  /** A search, a catch-up or a notice may quote somebody who has asked to be forgotten. */
  #dropPrivateAnswers() {
    for (const item of this.#list.querySelectorAll(".private, .notice")) item.remove();
  }

  #delete({ id }) {
    this.#deleting.set(id, setTimeout(() => {
      this.#deleting.delete(id);
      if (this.#shown.has(id)) this.send({ type: "delete", id });
    }, UNDO_LASTS));
    this.#offerUndo(this.#shown.get(id)).focus();
  }

  #offerUndo({ message, element }) {
    const undo = el("button", { onclick: () => {
      clearTimeout(this.#deleting.get(message.id));
      this.#deleting.delete(message.id);
      this.#show(this.#shown.get(message.id).message, false);
      this.#shown.get(message.id).element.focus();
    } }, "Undo");
    element.replaceChildren(el("p.soft", { role: "status" }, "Deleted. ", undo));
    return undo;
  }

  #redrawRepliesTo(id) {
    for (const { message } of this.#shown.values()) if (message.replyTo === id) this.#show(message, false);
  }

  #actions(message) {
    const ask = (type) => () => this.send({ type, id: message.id });
    return el("div.actions", {},
      el("button", { onclick: () => this.#composer.replyTo(message) }, "Reply"),
      el("button", { onclick: ask("pin"), title: "The bot answers from pins" }, message.isPinned ? "Unpin" : "Pin"),
      el("button", { onclick: () => this.#delete(message) }, "Delete"),
      el("span.tag", { title: "Its number, for commands" }, `#${message.id}`));
  }

  #showAlone(conversation) {
    this.#alone = conversation;
    for (const entry of this.#shown.values()) this.#mark(entry);
  }

  #mark({ message, element }) {
    element.classList.toggle("tapped", message.id === this.#tapped);
    element.classList.toggle("dimmed", this.#alone !== null && message.conversation !== this.#alone);
    element.querySelector(".conversation")?.setAttribute("aria-pressed", String(message.conversation === this.#alone));
  }

  /** Arrow keys pass through every value on their way, so a change waits for the last. */
  #set(setting, value) {
    clearTimeout(this.#setting[setting]);
    this.#setting[setting] = setTimeout(() => {
      this.#setting[setting] = null;
      this.send({ type: "set", setting, value });
    }, 300);
  }

  #showState(state, isConnected = true) {
    const before = this.#state;
    this.#state = state;
    if (!state.mode) return;
    if (clock.timeZone !== state.zone) {
      clock.timeZone = state.zone;
      for (const { message } of [...this.#shown.values()]) this.#show(message, false);
    }
    byId("console").textContent = state.drafts ? `Console (${state.drafts})` : "Console";
    byId("console").title = state.drafts ? `${counted(state.drafts, "draft")} to review` : "";
    this.#clockGap = state.now - Date.now();
    byId("loading").hidden = !state.loading.length;
    byId("loading").textContent = `Still loading ${state.loading.join(" and ")}. You can talk meanwhile.`;
    byId("sample").disabled = state.isPlaying || !isConnected;
    byId("sample").textContent = state.isPlaying ? "Playing…" : "Play a sample";
    byId("present").textContent = [this.bot, ...state.present].join(", ");
    if (!this.#setting.mode) document.querySelector(`#modes [value=${state.mode}]`).checked = true;
    if (state.chattiness !== before.chattiness) byId("chattiness-value").textContent = byId("chattiness").value = state.chattiness;
    byId("no-questions").hidden = state.waiting.length > 0;
    byId("no-questions").textContent = ["help", "social"].includes(state.mode)
      ? "None. Ask the room something, and the bot waits for a person to go first."
      : "In help and social modes, the bot waits for a person to answer, and then steps in.";
    byId("questions").replaceChildren(...state.waiting.map(({ id, since, due }) => {
      const message = this.#shown.get(id)?.message;
      return el("li", {},
        el("p", {}, el("b", {}, message?.author), " ", el("bdi", {}, message?.text.slice(0, 120))),
        el("progress", { max: due - since, "aria-label": "Time left for a person to answer" }),
        el("p.soft", { role: "timer" }));
    }));
  }

  #tick() {
    const { mode, isInShadow, mutedUntil, hushedUntil } = this.#state;
    const now = Date.now() + this.#clockGap;
    const flags = [isInShadow && "in shadow", mutedUntil > now && "muted", hushedUntil > now && "hushed"];
    const hush = hushedUntil > now ? `Hushed for ${counted(Math.ceil((hushedUntil - now) / 6e4), "more minute")}: the bot answers only when it is mentioned.` : "";
    if (byId("hush").textContent !== hush) byId("hush").textContent = hush;
    const status = [`${mode} mode`, ...flags.filter(Boolean)].join(" · ");
    const isOpen = mode && this.#socket.readyState === WebSocket.OPEN;
    if (isOpen && byId("status").textContent !== status) byId("status").textContent = status;
    const names = [...this.#typists]
      .filter(([name, at]) => Date.now() - at < TYPING_LASTS && name !== this.#composer.name)
      .map(([name]) => name);
    const typing = names.length ? `${names.join(", ")} ${names.length > 1 ? "are" : "is"} typing…` : "";
    if (byId("typing").textContent !== typing) byId("typing").textContent = typing;
    this.#state.waiting.forEach(({ id, due }, index) => {
      const left = Math.max(due - Date.now() - this.#clockGap, 0);
      const seconds = Math.ceil(left / 1000);
      const [, bar, timer] = byId("questions").children[index].children;
      bar.value = left;
      timer.textContent = left ? `${seconds} s for a person to answer` : "Looking for an answer…";
      const chip = this.#shown.get(id)?.element.querySelector(".waits");
      if (chip) chip.textContent = left ? `waiting ${seconds} s` : "waiting";
    });
  }

  #scrollDown() {
    this.#isFollowing = true;
    byId("scroller").scrollTop = byId("scroller").scrollHeight;
  }

  #onKey(event) {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (!step && event.key !== "Escape") return;
    event.preventDefault();
    const items = [...this.#list.querySelectorAll(".message")];
    const next = step && items[Math.max(items.indexOf(event.target.closest(".message")) + step, 0)];
    if (!step) this.#showAlone(null);
    (next || this.#composer).focus();
  }
}

function replaceKeepingFocus(before, after) {
  const place = [before, ...before.querySelectorAll("button")].indexOf(document.activeElement);
  before.replaceWith(after);
  if (place < 0) return;
  after.focus({ preventScroll: true }); // Its actions show only once it has the focus.
  after.querySelectorAll("button")[place - 1]?.focus({ preventScroll: true });
}

function privateAnswer({ asked, text, file }) {
  const bytes = file && Uint8Array.from(atob(file.content), (letter) => letter.charCodeAt(0));
  const href = file && URL.createObjectURL(new Blob([bytes], { type: "application/octet-stream" }));
  byId("spoken").textContent = text;
  return el("li.private", {},
    el("p.soft", {}, "Only you can see this · ", el("bdi", {}, asked)),
    richText(text, true),
    file && el("a", { href, download: file.name }, `Download ${file.name}`));
}

new Room();
