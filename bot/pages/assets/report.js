// The replay report. Only one page of messages is ever drawn, however many there are.
"use strict";

const findings = JSON.parse(byId("findings").textContent);
const { messages, channels } = findings;

const utc = (time) => new Date(time).toISOString().slice(0, 16).replace("T", " ");
const keyOf = (message, id) => `${message.channel} ${id}`;
const channelOf = (message) => `#${channels[message.channel].replace(/^#/, "")}`;
const sum = (numbers) => numbers.reduce((total, number) => total + number, 0);

const byKey = new Map();
const talks = []; // The messages of each conversation, by its number.
const conversations = new Conversations();
const targetOf = (message) => byKey.get(keyOf(message, message.replyTo));
for (const message of messages) {
  byKey.set(keyOf(message, message.id), message);
  const answered = message.givenFor && targetOf(message);
  if (answered) answered.reply = message;
  message.talk = answered ? answered.talk : conversations.numberOf(keyOf(message, message.conversation ?? message.id));
  (talks[message.talk] ??= []).push(message);
}
const replies = messages.filter((message) => message.givenFor);
const said = messages.filter((message) => !message.givenFor);
const unanswered = findings.unanswered.map((place) => messages[place]);

/** By a key that the address can hold: its name, and its questions. */
const SUBJECTS = new Map(["subjects", "gaps"].flatMap((table) => {
  const { named, others } = findings[table];
  const rest = others.length ? [{ name: named.length ? "All the others" : "All of them", questions: others }] : [];
  return [...named, ...rest].map(({ name, questions }, number) => [`${table}-${number}`, {
    table,
    name: name.replace(/\s+/g, " ").replace(/^(.{140}).+/u, "$1…"),
    questions: new Set(questions.map((place) => messages[place])),
    isRest: number >= named.length,
  }]);
}));

function tally(values) {
  const counts = new Map();
  for (const value of values) counts.set(value, (counts.get(value) ?? 0) + 1);
  return [...counts].sort((one, other) => other[1] - one[1]);
}

/** Rows of [label, count, isOurs]. */
function drawBars(id, rows, most = Math.max(...rows.map(([, count]) => count))) {
  byId(id).append(...rows.map(([label, count, isOurs]) => {
    const bar = el("div.bar");
    bar.style.width = count ? `max(${100 * count / most}%, 2px)` : "0";
    return el(isOurs ? "tr.ours" : "tr", {}, el("th", { scope: "row" }, label), el("td", {}, bar), el("td.count", {}, count.toLocaleString("en")));
  }));
  if (!rows.length) byId(id).append(el("tr", {}, el("td.soft", {}, "Nothing to show.")));
}

function drawSummary() {
  byId("title").textContent = document.title = `What ${findings.bot} would have said in ${findings.log}`;
  byId("about").textContent = [
    `${findings.mode} mode`, `chattiness ${findings.chattiness}`, `generator ${findings.generator}`,
    findings.standIn && `standing in for ${findings.bot}`, "times in UTC",
  ].filter(Boolean).join(" · ");
  const share = said.length ? (100 * replies.length / said.length).toFixed(1) : 0;
  const unprompted = replies.filter((reply) => ["unanswered", "social", "reaction"].includes(reply.givenFor));
  byId("figures").append(
    figure(said.length, `messages in ${counted(channels.length, "channel")}`),
    figure(replies.length, `replies, ${share} to each 100 messages`, true),
    figure(unprompted.length, "of them unprompted"),
    figure(unanswered.length, "questions that nobody answered"));

  drawBars("reasons", tally(replies.map((reply) => REASONS[reply.givenFor])).map((row) => [...row, true]));
  drawBars("silences", tally(said.filter((message) => !message.reply).map((message) => inWords(message.outcome ?? "not read"))));
  const settings = findings.otherSettings
    .filter(({ chattiness }) => chattiness !== findings.chattiness)
    .map(({ chattiness, replies: counts }) => [chattiness, sum(Object.values(counts)), false])
    .concat([[findings.chattiness, replies.length, true]])
    .sort((one, other) => one[0] - other[0])
    .map(([chattiness, count, isOurs]) => [`chattiness ${chattiness}${isOurs ? " (used)" : ""}`, count, isOurs]);
  const peers = Object.entries(findings.peers);
  const most = Math.max(...[...settings, ...peers].map(([, count]) => count));
  drawBars("settings", settings, most);
  drawBars("peers", peers, most);
}

function drawQuestions() {
  for (const table of ["subjects", "gaps"]) {
    const own = [...SUBJECTS].filter(([, subject]) => subject.table === table);
    drawBars(table, own.map(([key, { name, questions, isRest }]) =>
      [el("button", { value: key, onclick: () => go({ view: "questions", subject: key, talk: "" }, true) }, el("bdi", {}, name)), questions.size, !isRest]));
    const total = sum(own.map(([, subject]) => subject.questions.size));
    if (total) byId(table).append(el("tr", {}, el("th.soft", { scope: "row" }, "In all"), el("td"), el("td.count", {}, total.toLocaleString("en"))));
  }
  if (findings.searched < findings.questions.length) {
    byId("subjects-about").append(` These are ${findings.searched.toLocaleString("en")} of the ${counted(findings.questions.length, "question")}: the open ones, and the latest.`);
  }
  if (findings.covered) byId("gaps-about").append(` They may answer ${counted(findings.covered, "other open question")}.`);
  if (!findings.hasDocuments) {
    byId("gaps-title").textContent = "What to document";
    byId("gaps-about").textContent = "Questions that nobody answered. With --docs, those that your documents answer are left out.";
  }
  if (!findings.digest) return;
  const { channel, messages: count, text } = findings.digest;
  byId("digest-about").textContent = `Of the busiest day: ${counted(count, "message")} in #${channel.replace(/^#/, "")}.`;
  byId("digest").append(richText(text, false));
}

function drawTimeline() {
  if (!messages.length) return;
  const [first, last] = [Math.min, Math.max].map((pick) => messages.reduce((time, m) => pick(time, m.time), messages[0].time));
  const minutes = [1, 2, 5, 10, 15, 30, 60, 120, 180, 360, 720].find((each) => (last - first) / each / 6e4 < 72);
  const days = Math.ceil((last - first) / 864e5 / 72);
  const width = minutes ? minutes * 6e4 : days * 864e5;
  const start = first - (first % (minutes ? width : 864e5));
  const bars = Array.from({ length: Math.floor((last - start) / width) + 1 }, () => ({ said: 0, replies: 0 }));
  for (const message of messages) {
    const bar = bars[Math.floor((message.time - start) / width)];
    bar[message.givenFor ? "replies" : "said"] += 1;
    bar.first ??= message;
  }
  const [mostSaid, mostReplies] = ["said", "replies"].map((kind) => Math.max(...bars.map((bar) => bar[kind])));
  byId("timeline").append(...bars.map((bar, index) => {
    const label = `${utc(start + index * width)}: ${counted(bar.said, "message")}, ${counted(bar.replies, "reply", "replies")}`;
    const parts = [bar.said / mostSaid, bar.replies / mostReplies].map((share) => {
      const part = el("span");
      part.style.height = share ? `max(${100 * share}%, 2px)` : "0";
      return part;
    });
    return el("button", { title: label, "aria-label": label, disabled: !bar.first, tabindex: index ? -1 : 0, onclick: () => showInLog(bar.first) }, parts);
  }));
  byId("timeline").addEventListener("keydown", ({ key, target }) => {
    const buttons = [...byId("timeline").querySelectorAll("button:enabled")];
    const next = buttons[buttons.indexOf(target) + { ArrowRight: 1, ArrowLeft: -1 }[key]];
    if (!next) return;
    [target.tabIndex, next.tabIndex] = [-1, 0];
    next.focus();
  });
  const span = !minutes ? counted(days, "day") : minutes < 60 ? counted(minutes, "minute") : counted(minutes / 60, "hour");
  byId("timeline-about").textContent =
    `Each bar is ${span}. Messages go up, to ${mostSaid.toLocaleString("en")}, and replies down, to ${mostReplies.toLocaleString("en")}. Choose one to read it.`;
  byId("timeline-ends").append(el("span", {}, utc(first)), el("span", {}, utc(last)));
}

function drawn(message, { place, quotes = true } = {}) {
  const item = drawMessage(message, {
    target: targetOf(message),
    conversation: message.talk,
    onConversation: () => showInLog(message, message.talk),
    time: place ? utc(message.time) : utc(message.time).slice(11),
    place: place && channels.length > 1 && channelOf(message),
    quotes,
  });
  item.classList.toggle("marked", message === messages[shown.mark]);
  return item;
}

/** A message among its neighbours in its conversation. */
function excerpt(message, before, after) {
  const talk = talks[message.talk];
  const at = talk.indexOf(message);
  const asked = message.givenFor && targetOf(message);
  const near = talk.slice(Math.max(at - before, 0), at + after + 1);
  const lines = [...new Set([...(asked && !near.includes(asked) ? [asked] : []), ...near, message.reply ?? message])];
  return el("article", {},
    el("h3.soft", {},
      el("span", {}, el("bdi", {}, channelOf(message)), ` · ${utc(message.time)}`, message.thread && " · in a thread"),
      el("button", { onclick: () => showInLog(message) }, "Show in the log")),
    el("ol", {}, lines.map((line) => {
      const item = drawn(line, { quotes: !lines.includes(targetOf(line)) });
      if (line === message) item.setAttribute("aria-current", "true");
      if (line === message) item.querySelector("time").after(el("span.tag", {}, message.givenFor ? "this reply" : "this question"));
      return item;
    })));
}

const VIEWS = {
  replies: {
    label: "Replies",
    items: replies,
    size: 20,
    about: "Each reply in its conversation. The label on the right of a message says why.",
    draw: (items) => items.map((reply) => excerpt(reply, 4, 1)),
  },
  unanswered: {
    label: "Unanswered",
    items: unanswered,
    size: 30,
    about: "Questions to the room that no person answered, and that their askers did not drop.",
    draw: (items) => items.map((question) => excerpt(question, 0, 2)),
  },
  questions: {
    label: "All questions",
    items: findings.questions.map((place) => messages[place]),
    size: 30,
    about: "Questions to the room or to the bot, each with what followed.",
    draw: (items) => items.map((question) => excerpt(question, 0, 2)),
  },
  log: {
    label: "Whole log",
    items: messages,
    size: 100,
    about: "Every message that the bot read, with its conversations coloured apart.",
    draw: (items) => [el("ol", {}, items.map((message) => drawn(message, { place: true })))],
  },
};

/** What is shown is kept in the address, so Back and Forward go through it. */
const FIRST = { view: replies.length ? "replies" : "log", subject: "", talk: "", channel: "", search: "", page: "0", mark: "" };
let shown = FIRST;

const folded = (text) => text.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase();

/** Every filter holds at once. A search finds its words in any order, whatever their accents. */
function matching({ view, subject, talk, channel, search }) {
  const words = folded(search).split(/\s+/).filter(Boolean);
  const textOf = (message) => message ? message.folded ??= folded(`${message.author}\n${message.text ?? ""}`) : "";
  const about = SUBJECTS.get(subject)?.questions;
  return VIEWS[view].items.filter((message) =>
    (!channel || message.channel === Number(channel)) &&
    (!talk || message.talk === Number(talk)) &&
    (!about || about.has(message) || about.has(targetOf(message))) &&
    words.every((word) => textOf(message).includes(word) || (view === "replies" && textOf(targetOf(message)).includes(word))));
}

function go(changes, takesFocus = false, isPassing = false) {
  const next = Object.entries({ ...shown, page: "0", mark: "", ...changes }).filter(([key, value]) => String(value) !== FIRST[key]);
  history[isPassing ? "replaceState" : "pushState"](null, "", `#${new URLSearchParams(next)}`);
  show(takesFocus);
}

function show(takesFocus) {
  shown = { ...FIRST, ...Object.fromEntries(new URLSearchParams(location.hash.slice(1))) };
  if (!Object.hasOwn(VIEWS, shown.view)) shown.view = FIRST.view;
  const [view, items, subject] = [VIEWS[shown.view], matching(shown), SUBJECTS.get(shown.subject)];
  const start = (Number(shown.page) || 0) * view.size;
  const page = items.slice(start, start + view.size);
  byId("page").replaceChildren(...view.draw(page));
  byId("channel").value = shown.channel;
  if (byId("search").value !== shown.search) byId("search").value = shown.search;
  byId("view-about").textContent = view.about;
  const filters = [subject && `about “${subject.name}”`, shown.talk && `in conversation ${Number(shown.talk) + 1}`, shown.search && `with “${shown.search}”`].filter(Boolean);
  byId("narrowed").hidden = !filters.length;
  byId("narrowed").textContent = `Only those ${filters.join(", and ")} · Show all`;
  byId("position").textContent = page.length
    ? `${(start + 1).toLocaleString("en")} to ${(start + page.length).toLocaleString("en")} of ${items.length.toLocaleString("en")}`
    : "Nothing to show.";
  byId("earlier").disabled = !start;
  byId("later").disabled = start + view.size >= items.length;
  for (const button of byId("views").children) {
    button.setAttribute("aria-pressed", String(button.value === shown.view));
    button.textContent = `${VIEWS[button.value].label} (${matching({ ...shown, view: button.value }).length.toLocaleString("en")})`;
  }
  for (const button of document.querySelectorAll("#subjects button, #gaps button")) button.setAttribute("aria-pressed", String(button.value === shown.subject));
  if (!takesFocus) return;
  const marked = document.querySelector(".marked");
  if (marked) marked.tabIndex = -1;
  (marked ?? byId("view-about")).focus({ preventScroll: true });
  (marked ?? byId("browser")).scrollIntoView({ block: marked ? "center" : "start" });
}

/** Among its neighbours, so only the channel's filter stays. Back brings the others back. */
function showInLog(message, talk = "") {
  const filters = { view: "log", subject: "", search: "", talk: String(talk), channel: shown.channel && String(message.channel) };
  const page = Math.floor(matching(filters).indexOf(message) / VIEWS.log.size);
  go({ ...filters, page, mark: messages.indexOf(message) }, true);
}

drawSummary();
drawQuestions();
drawTimeline();
for (const [view, { label }] of Object.entries(VIEWS)) {
  byId("views").append(el("button", { value: view, onclick: () => go({ view }) }));
  byId("jumps").append(el("a", { href: `#view=${view}`, onclick(event) { event.preventDefault(); go({ view }, true); } }, label));
}
byId("channel").append(el("option", { value: "" }, "All channels"),
  ...channels.map((name, channel) => el("option", { value: channel }, channelOf({ channel }))));
byId("channel").hidden = channels.length < 2;
byId("channel").addEventListener("input", ({ target }) => go({ channel: target.value }));
// Each tab counts its own matches. If only the whole log has any, that is shown.
byId("search").addEventListener("input", ({ target: { value: search } }) => {
  const has = (view) => matching({ ...shown, view, search }).length > 0;
  go({ search, view: !has(shown.view) && has("log") ? "log" : shown.view }, false, Boolean(shown.search));
});
byId("narrowed").addEventListener("click", () => go({ subject: "", talk: "", search: "" }, true));
byId("earlier").addEventListener("click", () => go({ page: Number(shown.page) - 1 }, true));
byId("later").addEventListener("click", () => go({ page: Number(shown.page) + 1 }, true));
history.scrollRestoration = "manual";
addEventListener("popstate", () => show(true));
show(location.hash.length > 1);
