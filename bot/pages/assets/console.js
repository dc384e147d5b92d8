// The console: its session, its address, and asking the server.
"use strict";

const ASKS_AGAIN_AFTER = 4000;
const TOAST_LASTS = 9000;
const DAYS = [7, 30, 90];

class Refusal extends Error {}

class Console {
  place = {}; // What the address says: the tab, its channel, its days and its page.
  #visitor;
  #turn = 0; // An answer to an earlier turn is not drawn.
  #timers = {};

  constructor() {
    addEventListener("hashchange", () => this.#start());
    for (const type of ["input", "change"]) byId("page").addEventListener(type, ({ target }) => target.closest("[data-id]")?.classList.add("touched"));
    byId("leave").addEventListener("click", async () => {
      await this.#ask("leave").catch(() => {});
      this.#shutOut("You have signed out. Run `/chimein console` for a new link.");
    });
    this.#start();
  }

  /** The one that was chosen, or else the one where the link was asked for. */
  get channel() { return this.place.channel || this.#visitor.home; }

  channelOptions() { return this.#visitor.channels.map(({ id, name }) => [id, name]); }

  go(changes) {
    const { tab, ...rest } = { ...this.place, page: 0, ...changes };
    location.hash = `${tab}?${new URLSearchParams(Object.entries(rest).filter(([, value]) => value))}`;
  }

  run(event, command, args, more = {}) {
    return this.act(event, "run", { channel: this.channel, command, arguments: args, ...more });
  }

  /** With `onDone`, the page stays as it is. Otherwise it is drawn afresh. */
  async act({ target }, name, body, onDone) {
    const part = target.closest("article, li, section");
    if (part.ariaBusy === "true") return;
    part.ariaBusy = "true";
    const sectionNumber = [...byId("page").querySelectorAll("h3")].indexOf(part.closest("section")?.querySelector("h3"));
    try {
      const answer = await this.#ask(name, body);
      this.tell(onDone ? onDone(answer) : answer.text);
      if (!onDone) part.closest("[data-id]")?.removeAttribute("data-id");
      if (!onDone) await this.#draw(sectionNumber);
    } catch (error) {
      this.#complain(error);
      // What was typed stays. Anything else may have been settled by somebody else meanwhile.
      if (!onDone && !target.closest("form") && this.#visitor) await this.#draw(sectionNumber);
    } finally {
      part.ariaBusy = null;
    }
  }

  tell(text, isRefusal = false) {
    clearTimeout(this.#timers.toast);
    byId("toast").replaceChildren(...text ? [el(isRefusal ? "div.refused" : "div", {}, richText(text, false))] : []);
    this.#timers.toast = setTimeout(() => byId("toast").replaceChildren(), TOAST_LASTS);
  }

  async #start() {
    try {
      const key = location.hash.match(/^#key=(\w*)/)?.[1];
      if (key !== undefined) {
        history.replaceState(null, "", "#inbox");
        const { session, hasRoom } = await this.#ask("enter", {}, key);
        Object.assign(sessionStorage, { session, hasRoom });
        this.#visitor = null;
      }
      const isFirst = !this.#visitor;
      this.#visitor ??= await this.#ask("visitor");
      await this.#open(isFirst);
    } catch (error) {
      this.#complain(error, true);
    }
  }

  async #open(isFirst) {
    const [tab, query] = location.hash.slice(1).split("?");
    const [given, before] = [new URLSearchParams(query), this.place];
    this.place = {
      tab: Object.hasOwn(PAGES, tab) ? tab : "inbox",
      channel: given.get("channel") ?? "",
      days: DAYS.find((days) => days === Number(given.get("days"))) ?? 30,
      page: Math.max(Math.trunc(given.get("page")) || 0, 0),
    };
    const page = PAGES[this.place.tab];
    const hasRoom = sessionStorage.hasRoom === "true";
    [byId("places").hidden, byId("leave").hidden, byId("tabs").hidden] = [!hasRoom, hasRoom, false];
    byId("who").textContent = this.#visitor.name;
    document.title = `${byId("title").textContent = page.title} · Chimein`;
    const isNewPage = isFirst || before.tab !== this.place.tab;
    const focused = document.activeElement.dataset.key;
    byId("tabs").replaceChildren(...Object.entries(PAGES).map(([name, { title }]) =>
      el("a", { href: `#${name}`, "aria-current": name === this.place.tab && "page" }, title)));
    const channels = [...page.channels === true ? [] : [["", page.channels]], ...this.channelOptions()];
    byId("controls").replaceChildren(...[
      page.channels && select("Channel", channels, page.channels === true ? this.channel : this.place.channel, (channel) => this.go({ channel })),
      page.hasDays && select("Time", DAYS.map((days) => [days, `The last ${days} days`]), this.place.days, (days) => this.go({ days })),
      el("button", { "data-key": "refresh", onclick: () => this.#draw() }, "Refresh"),
    ].filter(Boolean));
    if (isNewPage || before.channel !== this.place.channel) byId("page").replaceChildren();
    if (!isFirst && (isNewPage || before.page !== this.place.page)) byId("title").focus();
    else focusOn(focused);
    await this.#draw();
  }

  /** If what had the focus is gone, the heading of that section gets it. */
  async #draw(sectionNumber = -1, isUnasked = false) {
    const [turn, { tab, ...asked }] = [++this.#turn, this.place];
    clearTimeout(this.#timers.again);
    if (!isUnasked) byId("progress").textContent = "Loading…";
    try {
      const data = await this.#ask(tab, { ...asked, channel: PAGES[tab].channels === true ? this.channel : asked.channel });
      if (turn !== this.#turn) return;
      const focused = document.activeElement;
      const isInUse = byId("page").contains(focused) && !focused.matches("h3") || byId("page").querySelector(".editor, details[open]");
      if (!(isUnasked && isInUse)) {
        const hadFocus = byId("page").contains(focused) || sectionNumber >= 0 && focused === document.body;
        const begun = [...byId("page").querySelectorAll("[data-id]:is(.touched, :has(.editor))")];
        byId("page").replaceChildren(...PAGES[tab].draw(data, this).filter(Boolean));
        // What has been typed or chosen in another part stays.
        for (const part of begun) byId("page").querySelector(`[data-id="${CSS.escape(part.dataset.id)}"]`)?.replaceWith(part);
        if (hadFocus && !focusOn(focused.dataset.key)) (byId("page").querySelectorAll("h3")[sectionNumber] ?? byId("title")).focus({ preventScroll: true });
      }
      byId("progress").textContent = data.isWhole === false ? "The bot is still going over the messages, so this is not all yet."
        : isUnasked && isInUse ? "The bot has gone over the rest. Refresh to see it all." : "";
      if (data.isWhole === false) this.#timers.again = setTimeout(() => this.#draw(sectionNumber, true), ASKS_AGAIN_AFTER / (isUnasked ? 1 : 4));
    } catch (error) {
      if (turn === this.#turn) this.#complain(error, true);
    }
  }

  async #ask(name, body = {}, key = sessionStorage.session) {
    const headers = { Authorization: `Bearer ${key}`, "Content-Type": "application/json" };
    const answer = await fetch(`api/${name}`, { method: "POST", headers, body: JSON.stringify(body), referrerPolicy: "same-origin" })
      .then((response) => response.json())
      .catch(() => ({ refused: "The bot cannot be reached. Try again in a moment." }));
    if (answer.hasRoom) byId("places").hidden = false;
    if (answer.shutOut) this.#shutOut(answer.shutOut);
    if (answer.shutOut || answer.refused) throw new Refusal(answer.refused ?? "");
    return answer;
  }

  #complain(error, isOfThePage = false) {
    if (!(error instanceof Refusal)) throw error;
    if (!error.message) return;
    if (!isOfThePage) return this.tell(error.message, true);
    byId("progress").textContent = "";
    byId("page").replaceChildren(el("div.card.fault", { role: "alert" }, richText(error.message, false)));
  }

  /** Nothing that was shown stays on the page. */
  #shutOut(why) {
    this.#turn += 1;
    this.#visitor = null;
    sessionStorage.removeItem("session");
    for (const id of ["who", "controls", "progress", "toast"]) byId(id).replaceChildren();
    byId("tabs").hidden = byId("leave").hidden = true;
    byId("title").textContent = "Signed out";
    byId("page").replaceChildren(el("div.card", { role: "alert" }, richText(why, false)));
  }
}

function focusOn(key) {
  const control = key && document.querySelector(`[data-key="${CSS.escape(key)}"]:enabled`);
  if (control) control.focus({ preventScroll: true });
  return Boolean(control);
}

new Console();
