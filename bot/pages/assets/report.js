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
  const figure = (tag, count, label) => el(tag, {}, el("b", {}, count.toLocaleString("en")), el("span.soft", {}, label));
  byId("figures").append(
    figure("li", said.length, `messages in ${counted(channels.length, "channel")}`),
    figure("li.lead", replies.length, `replies, ${share} to each 100 messages`),
    figure("li", unprompted.length, "of them unprompted"),
    figure("li", unanswered.length, "questions that nobody answered"));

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
  for (const id of ["subjects", "gaps"]) {
    drawBars(id, findings[id].map(({ name, questions }) => {
      const onclick = () => {
        byId("search").value = "";
        show({ view: "unanswered", subject: name, items: questions.map((place) => messages[place]) });
        byId("browser").scrollIntoView();
      };
      return [el("button", { onclick }, name), questions.length, true];
    }));
  }
  if (!findings.hasDocuments) {
    byId("gaps-title").textContent = "What to document";
    byId("gaps-about").textContent = "Questions that nobody answered. With --mode help --docs, those that your documents answer are left out.";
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
    return el("button", { title: label, "aria-label": label, disabled: !bar.first, onclick: () => showInLog(bar.first) }, parts);
  }));
  const span = !minutes ? counted(days, "day") : minutes < 60 ? counted(minutes, "minute") : counted(minutes / 60, "hour");
  byId("timeline-about").textContent =
    `Each bar is ${span}. Messages go up, to ${mostSaid.toLocaleString("en")}, and replies down, to ${mostReplies.toLocaleString("en")}. Choose one to read it.`;
  byId("timeline-ends").append(el("span", {}, utc(first)), el("span", {}, utc(last)));
}

function drawn(message, { place, quotes = true } = {}) {
  const item = drawMessage(message, {
    target: targetOf(message),
    conversation: message.talk,
    onConversation: () => show({ view: "log", talk: message.talk }, message),
    time: place ? utc(message.time) : utc(message.time).slice(11),
    place: place && channels.length > 1 && channelOf(message),
    quotes,
  });
  item.classList.toggle("marked", message === shown.marked);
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
    about: "What the listener took for a question to the room, where no other person then spoke in its conversation.",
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

let shown = {};

/** `shown` may narrow its own view to one conversation, or to one subject. */
function matching(view = shown.view, items = shown.items ?? talks[shown.talk] ?? VIEWS[view].items) {
  const channel = byId("channel").value;
  const query = byId("search").value.trim().toLowerCase();
  const holds = (message) => message && `${message.author}\n${message.text ?? ""}`.toLowerCase().includes(query);
  return items.filter((message) =>
    (!channel || message.channel === Number(channel)) &&
    (!query || holds(message) || (view === "replies" && holds(targetOf(message)))));
}

/** With a message to mark, the filters are cleared as far as is needed to show it. */
function show(what, marked) {
  if (marked) {
    byId("search").value = "";
    if (byId("channel").value) byId("channel").value = marked.channel;
  }
  shown = { page: 0, ...what, marked };
  const view = VIEWS[shown.view];
  const items = matching();
  if (marked) shown.page = Math.floor(items.indexOf(marked) / view.size);
  const start = shown.page * view.size;
  const page = items.slice(start, start + view.size);
  byId("page").replaceChildren(...view.draw(page));
  byId("view-about").textContent = shown.subject ? `Questions about “${shown.subject}”.`
    : shown.talk === undefined ? view.about : `Conversation ${shown.talk + 1} alone.`;
  byId("position").textContent = items.length
    ? `${(start + 1).toLocaleString("en")} to ${(start + page.length).toLocaleString("en")} of ${items.length.toLocaleString("en")}`
    : "Nothing to show.";
  byId("earlier").disabled = !start;
  byId("later").disabled = start + view.size >= items.length;
  for (const button of byId("views").children) {
    button.setAttribute("aria-pressed", String(button.value === shown.view && shown.talk === undefined && !shown.subject));
    button.textContent = `${VIEWS[button.value].label} (${matching(button.value, VIEWS[button.value].items).length.toLocaleString("en")})`;
  }
  const item = marked && document.querySelector(".marked");
  if (item) {
    item.tabIndex = -1;
    item.focus({ preventScroll: true });
    item.scrollIntoView({ block: "center" });
  }
}

function showInLog(message) { show({ view: "log" }, message); }

function turnPage(step) {
  show({ ...shown, page: shown.page + step });
  byId("browser").scrollIntoView();
}

drawSummary();
drawQuestions();
drawTimeline();
byId("views").append(...Object.keys(VIEWS).map((view) => el("button", { value: view, onclick: () => show({ view }) })));
byId("channel").append(el("option", { value: "" }, "All channels"),
  ...channels.map((name, channel) => el("option", { value: channel }, channelOf({ channel }))));
byId("channel").hidden = channels.length < 2;
byId("channel").addEventListener("input", () => show({ view: shown.view }));
// Each tab counts its own matches. If the open one has none, the whole log is shown.
byId("search").addEventListener("input", () => show({ view: matching(shown.view, VIEWS[shown.view].items).length ? shown.view : "log" }));
byId("earlier").addEventListener("click", () => turnPage(-1));
byId("later").addEventListener("click", () => turnPage(1));
show({ view: replies.length ? "replies" : "log" });
