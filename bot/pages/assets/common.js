// Drawing messages, for the room, the console and the report. Text only ever becomes text nodes, never markup.
"use strict";

const HUES = [212, 28, 152, 322, 262, 178, 352, 78];
const REASONS = {
  mention: "mentioned",
  direct: "direct message",
  follow_up: "follow-up",
  unanswered: "nobody answered",
  social: "joined in",
  reaction: "reacted",
  reminder: "reminder",
  digest: "digest",
  scheduled: "scheduled",
};

const byId = (id) => document.getElementById(id);
const counted = (count, noun, plural = `${noun}s`) => `${count.toLocaleString("en")} ${count === 1 ? noun : plural}`;
const inWords = (outcome) => outcome.replaceAll("_", " ");

const figure = (value, label, isLead = false) =>
  el(isLead ? "li.lead" : "li", {}, el("b", {}, value.toLocaleString("en")), el("span.soft", {}, label));

/** `selector` is like "span.to". Attributes that start with "on" are listeners. */
function el(selector, attributes = {}, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElement(tag);
  element.classList.add(...classes);
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (value !== false && value != null) element.setAttribute(name, value);
  }
  element.append(...children.flat(2).filter((child) => child || child === 0));
  return element;
}

const INLINE = /(<t:\d{1,10}:F>|`[^`\n]+`|\*\*[^*\n]+\*\*|(?<![\p{L}\p{N}])@[\p{L}\p{M}\p{N}_-]+|\\[^\p{L}\p{N}\s]|\[[^[\]\n]{1,200}\]\(https?:\/\/[^\s()]{1,2000}\))/u;

/** The zone of the times that are shown. By default it is the browser's. */
const clock = { timeZone: undefined };

function inline(text, isBots) {
  return text.split(INLINE).map((part, index) => {
    if (index % 2 === 0) return part;
    if (part[0] === "`") return el("code", {}, part.slice(1, -1));
    if (part[0] === "*") return el("strong", {}, part.slice(2, -2));
    if (part[0] === "@") return el("span.mention", {}, part);
    if (!isBots) return part;
    if (part[0] === "<") return new Date(1000 * part.slice(3, -3)).toLocaleString([], { dateStyle: "full", timeStyle: "short", ...clock });
    if (part[0] === "\\") return part[1];
    const [label, href] = part.slice(1, -1).split("](");
    return el("a", { href, target: "_blank", rel: "noopener noreferrer" }, label);
  });
}

/** Chat Markdown. Only the bot's links, which have passed its guard, can be clicked. */
function richText(text, isBots) {
  const blocks = text.split(/\n?```(?:[\w+#.-]{1,20}\n|\n)?([^]*?)\n?```\n?/).flatMap((part, index) => {
    if (index % 2) return el("pre", {}, part);
    return part.split(/((?:^> .*\n?)+)/m).flatMap((run, place) =>
      place % 2 ? el("blockquote", {}, inline(run.replace(/^> /gm, "").trimEnd(), isBots)) : inline(run, isBots));
  });
  return el("div.text", {}, blocks);
}

/** Numbers conversations in the order in which they are met. The number picks the colour. */
class Conversations {
  #numbers = new Map();

  numberOf(key) {
    if (!this.#numbers.has(key)) this.#numbers.set(key, this.#numbers.size);
    return this.#numbers.get(key);
  }
}

function addressee(message) {
  if (message.to) return el("span.to", { title: "Named, or replied to" }, "→ ", el("bdi", {}, message.to.join(", ")));
  if (!message.guess) return null;
  const [name, percent] = message.guess;
  return el("span.to.guessed", { title: "The bot's guess" }, "→ ", el("bdi", {}, name ?? "the room"), ` · ${percent}%`);
}

/** The button that says what the bot did, and the explanation that it opens. */
function verdict(message, target, isOpen, onToggle) {
  const about = message.givenFor ? target : message;
  const label = message.givenFor ? REASONS[message.givenFor] : message.isWithStaff ? "draft for staff" : inWords(message.outcome ?? "not read");
  const spoke = message.givenFor || message.outcome === "replied";
  const unread = message.givenFor === "digest" ? "An admin has scheduled a digest here."
    : message.givenFor === "scheduled" ? "An admin has scheduled this request."
    : message.givenFor ? "The message that I answered is gone."
    : "I did not read this: I am off here, or its author has opted out or is ignored.";
  const why = el("div.why", { hidden: !isOpen }, about?.why ?? unread,
    about?.draft && [el("p.soft", {}, "I would have said:"), richText(about.draft, true)]);
  const button = el(`button.verdict${spoke ? ".spoke" : message.outcome === "waiting" ? ".waits" : ""}`, {
    "aria-expanded": String(isOpen),
    "aria-label": `Why: ${label}`,
    title: "Why the bot spoke, or did not",
    onclick() {
      why.hidden = !why.hidden;
      button.setAttribute("aria-expanded", String(!why.hidden));
      onToggle?.(!why.hidden);
      if (!why.hidden) why.scrollIntoView({ block: "nearest" });
    },
  }, label);
  return [button, why];
}

/**
 * One message as a list item. `target` is the message that it replies to, `conversation` that
 * conversation's number, and `onConversation` what a click on its label does.
 */
function drawMessage(message, { target, conversation, onConversation, time, place, isOpen = false, onToggle, quotes = true }) {
  const [button, why] = verdict(message, target, isOpen, onToggle);
  const hasConversation = conversation !== undefined;
  const item = el(`li.message${message.givenFor ? ".own" : ""}`, {},
    el("span.avatar", { "aria-hidden": "true" }, [...(message.author ?? "?")][0].toUpperCase()),
    el("div.heading", {},
      el("bdi.author", {}, message.author),
      message.isBot && el("span.tag", {}, message.isOwn && !message.givenFor ? "from the log" : "bot"),
      message.isPinned && el("span.tag", {}, "pinned"),
      addressee(message),
      el("time", { datetime: new Date(message.time).toISOString() }, time),
      place && el("bdi.soft", {}, place),
      hasConversation && el("button.conversation", { title: "Show this conversation alone", onclick: onConversation }, `talk ${conversation + 1}`),
      button),
    quotes && target && el("div.quoted", {}, "↳ ", el("bdi", {}, target.author), ": ", el("bdi", {}, (target.text ?? "").slice(0, 200))),
    richText(message.text ?? "", Boolean(message.givenFor)),
    why);
  if (hasConversation) {
    item.style.setProperty("--hue", HUES[conversation % HUES.length]);
    item.style.setProperty("--tint", "68%");
  }
  return item;
}
