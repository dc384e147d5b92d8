// The console's pages. Each draws what the server has sent. `app` is the console itself.
"use strict";

const SAVED_FOR_THE_NEXT = "It is posted as a reply, and saved for the next one who asks there.";

function draftCard({ number, question, choices }, app) {
  let chosen = choices[0];
  const shown = el("div.choice", {}, richText(chosen.text, true));
  const run = (command, more) => (event) => app.run(event, command, { number: String(number), ...more?.() }, { channel: question.channel });
  const option = (choice) => el("label", {},
    el("input", { type: "radio", name: `draft-${number}`, checked: choice === chosen, onchange() {
      chosen = choice;
      shown.replaceChildren(richText(choice.text, true));
    } }),
    richText(choice.sources.join(", ") || "The bot's own words", false));
  return el("article.card", { "data-id": `draft ${number}` }, line(question), shown,
    choices.length > 1 && el("fieldset", {}, el("legend.soft", {}, "Answer from"), choices.map(option)),
    el("div.buttons", {},
      button("Post", run("answers post-draft", () => ({ result: String(chosen.result) })), true),
      opensEditor("Edit", { fields: () => [answerBox(chosen.text.slice(0, 3000))], about: SAVED_FOR_THE_NEXT, submit: "Post",
        send: (event, text) => text.trim() && run("answers edit-draft", () => ({ text }))(event) }),
      button("Dismiss", run("answers dismiss-draft"))));
}

function retractButton(reply, app) {
  return asksFirst("Retract", "Delete this reply?", (event) => app.run(event, "retract", {}, keyOf(reply)));
}

function questionCard({ question, reply }, app) {
  const settle = (event, text = "") => app.act(event, "settle", { ...keyOf(question), text });
  return el("article.card", { "data-id": `${question.channel} ${question.message}` }, line(question), reply && line(reply, true),
    el("div.buttons", {},
      opensEditor("Answer", { fields: () => [answerBox()], about: SAVED_FOR_THE_NEXT, submit: "Post", send: (event, text) => text.trim() && settle(event, text) }),
      button("Dismiss", (event) => settle(event)),
      reply && retractButton(reply, app)));
}

function inboxPage({ drafts, wrong, open }, app) {
  const listed = (title, about, { count, items }, card, nothing) => section(`${title} (${count.toLocaleString("en")})`, count > 0 && about,
    items.length ? items.map((item) => card(item, app)) : none(nothing));
  const more = ({ count }) => count > PAGE_SIZE ? ` These are the latest ${PAGE_SIZE}.` : "";
  return [
    listed("Drafts", `The bot has not posted these. One that you post is saved for the next asker.${more(drafts)}`, drafts, draftCard,
      "No drafts wait. The bot makes one in help mode, when it is unsure of an answer."),
    listed("Marked wrong", `A member or an admin said that the bot's answer is wrong.${more(wrong)}`, wrong, questionCard, "No answer that was marked wrong is still open."),
    listed("Open questions", "As far as the bot can tell, nobody has answered these. The latest come first.", open, questionCard, "No question is open."),
    pager(app.place.page, open, (page) => app.go({ page })),
  ];
}

function overviewPage({ total, days, keptDays }) {
  const share = (count) => total.asked ? ` (${Math.round(100 * count / total.asked)}%)` : "";
  const took = [[total.peopleTook, "people"], [total.botTook, "the bot"]]
    .filter(([seconds]) => seconds != null).map(([seconds, who]) => `${duration(seconds)} for ${who}`).join(", and ");
  const noAnswers = "No question has been answered in this time.";
  return [
    el("ul.figures", {},
      figure(total.asked, "questions asked"),
      figure(total.people, `answered by people${share(total.people)}`),
      figure(total.bot, `answered by the bot${share(total.bot)}`, true),
      figure(total.open, `left open${share(total.open)}`),
      total.dropped > 0 && figure(total.dropped, `dropped${share(total.dropped)}`)),
    el("div.pair", {},
      chart("Questions", days, { people: "by people", bot: "by the bot", dropped: "dropped", open: "left open" },
        { empty: "Nobody has asked anything in this time.", about: "By who answered first. A dropped one was taken back, or dismissed." }),
      chart("Time to answer", days, { peopleTook: "people", botTook: "the bot" },
        { format: duration, isStacked: false, empty: noAnswers, about: took && `The median is ${took}.` }),
      chart("Marks on the bot's answers", days, { helpful: "helpful", wrong: "wrong" },
        { empty: "Members mark an answer by thanking it, disputing it, or reacting to it.", about: `${total.helpful.toLocaleString("en")} helpful, and ${total.wrong.toLocaleString("en")} wrong.` }),
      chart("Tokens", days, { tokens: "tokens" },
        { empty: "Only a model behind an endpoint uses any.", about: `${total.tokens.toLocaleString("en")} on the whole server.` })),
    el("p.soft", {}, `Days end at midnight UTC. This counts the channels that you can read. Messages are kept for ${counted(keptDays, "day")}.`),
  ];
}

function gapCard({ count, questions: [first, ...others], nearest, reply }, app) {
  const oneLine = first.isPublic ? first.text.replace(/\s+/g, " ").slice(0, 400) : "";
  return el("article.card", { "data-id": `${first.channel} ${first.message}` },
    count > 1 && el("h4", {}, `Asked ${count.toLocaleString("en")} times`),
    line(first),
    others.length > 0 && el("details", {}, el("summary", {}, `${counted(count - 1, "question")} like it`), others.map((each) => line(each))),
    reply && el("div.choice", {}, line(reply)),
    nearest && el("p.soft", {}, "The nearest section is ", el("bdi", {}, nearest), "."),
    el("div.buttons", {}, opensEditor("Write an answer", {
      fields: () => [textBox("The question", oneLine, { maxlength: 400 }), answerBox()],
      about: "Nothing is posted now. Both are saved as your words, and the bot may give them to anybody on the server.",
      submit: "Save",
      send: (event, question, answer) => app.run(event, "answers save", { question, answer }),
    }), reply && button("Save this reply", (event) => app.run(event, "answers save", {}, keyOf(reply)))));
}

function gapsPage({ open, answered, covered, unsearched }, app) {
  const total = ({ count, questions }) => `${counted(questions, "question")} on ${counted(count, "subject")}.`;
  const exportFaq = (event) => app.act(event, "faq", { days: app.place.days }, ({ text, count }) => {
    download("faq-draft.md", text);
    return `Saved faq-draft.md, with ${counted(count, "question")}.`;
  });
  const aside = [
    covered > 0 && `The sources may answer ${counted(covered, "other open question")}.`,
    unsearched > 0 && `${counted(unsearched, "older one was", "older ones were")} not searched for.`,
  ].filter(Boolean).join(" ");
  return [
    section("Nobody answered, and no source does", `${total(open)} ${aside}`,
      open.items.length ? open.items.map((gap) => gapCard(gap, app)) : none("No gaps."),
      pager(app.place.page, open, (page) => app.go({ page }))),
    section("People answered, and no source does",
      `${total(answered)} ${answered.count > answered.items.length ? `These are the ${answered.items.length} that are asked most.` : ""}`,
      el("div.buttons", {}, button("Export a draft FAQ", exportFaq), el("span.soft", {}, "In Markdown, from staff's own replies.")),
      answered.items.map((gap) => gapCard(gap, app))),
  ];
}

function trialBox(app) {
  const [box, result] = [textBox("A question, as a member would ask it", "", { maxlength: 2000 }), el("div.stack", { role: "status" })];
  const show = ({ text, results }) => result.replaceChildren(el("div.choice", {}, richText(text, true)),
    el("ol.rows.stack", {}, results.map((each) => el("li", {},
      el("div", {}, el("bdi.author", {}, each.source), el("p.soft", {}, el("bdi", {}, each.text))),
      el("span.tag", { title: "The chance that it answers the question" }, `${each.chance}%`)))));
  return section("Try a question", "What the bot finds, and what it gives with no model. Nothing is posted.",
    el("div.card", {},
      form("form.buttons", (event) => app.act(event, "trial", { channel: app.channel, text: box.value }, show), box, el("button.main", {}, "Try")),
      result));
}

function sourcesPage({ sources, fromChat, answers, largestFile }, app) {
  const row = ({ kind, name, state, fault, key }) => el("li", {},
    el("div", {}, el("bdi.author", {}, name), " ", el("span.tag", {}, kind), el("p.soft", {}, state), fault && el("div.fault", {}, richText(fault, false))),
    key ? asksFirst("Remove", "Stop using it?", (event) => app.run(event, "sources remove", { source: key })) : el("span.soft", {}, "From the config file"));
  const address = textBox("The address of a site");
  const file = el("input", { type: "file", "aria-label": "A document", required: "" });
  const faq = select("An FAQ channel", app.channelOptions(), app.channel);
  async function upload(event) {
    const [chosen] = file.files;
    if (chosen.size > largestFile) app.tell(`That file is over ${largestFile >> 20} MB; split it.`, true);
    else await app.run(event, "sources add-file", { file: chosen.name }, { file: await base64Of(chosen) });
  }
  const saved = ({ number, question, text, author, place, isSuggested }) => {
    const run = (command) => (event) => app.run(event, command, { number: String(number) });
    return el("li", {},
      el("div.line", {}, el("bdi.author", {}, question), richText(text, false),
        el("p.soft", {}, isSuggested ? "Suggested, from " : "By ", el("bdi", {}, author), place ? [" in ", el("bdi", {}, place)] : ", for the whole server")),
      el("span.buttons", {}, isSuggested && button("Approve", run("answers approve")), asksFirst("Drop", "Drop it?", run("answers drop"))));
  };
  return [
    trialBox(app),
    section("Sources in this channel", fromChat.length > 0 && `And from chat: ${fromChat.join(", ")}.`,
      sources.length ? el("ul.card.rows", {}, sources.map(row)) : none("No documents yet.")),
    section("Add a source", "The bot may quote it anywhere on the server.",
      el("div.card", {},
        form("form.buttons", (event) => app.run(event, "sources add-site", { address: address.value }), address, el("button", {}, "Add the site")),
        form("form.buttons", upload, file, el("button", {}, "Add the file")),
        form("form.buttons", (event) => app.run(event, "sources add-faq", { channel: `<#${faq.value}>` }), faq, el("button", {}, "Add the FAQ channel")))),
    section(`Saved answers (${answers.count.toLocaleString("en")})`, "",
      answers.items.length ? el("ul.card.rows", {}, answers.items.map(saved)) : none("Post a draft, or answer a gap, and it is saved here."),
      pager(app.place.page, answers, (page) => app.go({ page }))),
  ];
}

function repliesPage({ items, hasMore }, app) {
  const fact = (name, text) => text && [el("dt", {}, name), el("dd", {}, richText(text, true))];
  const card = ({ reply, question, reason, why, evidence = [], tools = [], mark }) => el("article.card", {},
    question && line(question), line(reply, true),
    el("dl", {},
      fact("Why", why ? `${REASONS[reason] ? `**${REASONS[reason]}** · ` : ""}${why}` : "An admin or a member had scheduled it, or its question is gone."),
      fact("Evidence", evidence.join("\n")),
      fact("Tool calls", tools.join("\n")),
      fact("Mark", { helpful: "helpful", wrong: "wrong", barred: "wrong, by staff" }[mark])),
    el("div.buttons", {}, retractButton(reply, app)));
  return [
    el("section", {}, items.length ? items.map(card) : none("No replies are on record here.")),
    pager(app.place.page, { hasMore }, (page) => app.go({ page })),
  ];
}

function settingsPage({ settings, mutedUntil }, app) {
  const isOfAChannel = Boolean(app.place.channel);
  function row({ name, about, hint, choices, shown, typed, origin, isSetHere, isForTheServer }) {
    const options = name === "staff-channel" ? [["none", "none"], ...app.channelOptions().map(([id, label]) => [`<#${id}>`, label])]
      : choices.map((choice) => [choice, choice]);
    const box = options.length ? select(name, options, typed) : textBox(name, typed, { placeholder: hint, "data-key": name });
    const set = (event, value) => app.run(event, `set ${name}`, { value, where: isOfAChannel ? "here" : "server" });
    return el("li", { "data-id": name },
      el("div", {},
        el("p", {}, el("b", {}, name), ": ", el("bdi", {}, shown.replace(/^`|`$/g, "")), " ", el("span.tag", {}, origin ? `from ${origin}` : "default")),
        el("p.soft", {}, `${about}.`, !options.length && ` ${hint}.`)),
      isForTheServer && isOfAChannel ? el("span.soft", {}, "It is set for the whole server.")
        : form("form.buttons", (event) => set(event, box.value), box,
          el("button", { "aria-label": `Save ${name}`, "data-key": `save ${name}` }, "Save"),
          isSetHere && el("button", { type: "button", "aria-label": `Unset ${name}`, onclick: (event) => set(event, "default") }, "Unset")));
  }
  const changes = el("div", { role: "status" });
  const showChanges = (event) => app.act(event, "run", { channel: app.channel, command: "audit" }, ({ text }) => changes.replaceChildren(richText(text, true)));
  return [
    mutedUntil && el("p.fault", {}, `The bot is muted here until ${dateOf(mutedUntil)}.`),
    el("ul.card.rows", {}, settings.map(row)),
    section("Who changed what", "", el("div.buttons", {}, button("Show the latest changes", showChanges)), changes),
  ];
}

/** `channels` names the choice that stands for all of them, or is true if one must be chosen. */
const PAGES = {
  inbox: { title: "Inbox", draw: inboxPage, hasDays: true },
  overview: { title: "Overview", draw: overviewPage, hasDays: true },
  gaps: { title: "Gaps", draw: gapsPage, hasDays: true },
  sources: { title: "Sources", draw: sourcesPage, channels: true },
  replies: { title: "Replies", draw: repliesPage, channels: "All channels" },
  settings: { title: "Settings", draw: settingsPage, channels: "The whole server" },
};
