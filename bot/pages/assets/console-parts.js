// The parts that the console's pages are made of. Text only ever becomes text nodes.
"use strict";

const PAGE_SIZE = 20;

const dateOf = (time) => new Date(time).toLocaleString([], { dateStyle: "medium", timeStyle: "short" });
const keyOf = ({ channel, message }) => ({ channel, message });
const none = (text) => el("p.none", {}, text);
const button = (label, onclick, isMain = false) => el(isMain ? "button.main" : "button", { type: "button", onclick }, label);

function section(title, about, ...children) {
  return el("section", {}, el("div", {}, el("h3", { tabindex: -1 }, title), about && el("p.soft", {}, about)), ...children);
}

/** One message. Only the bot's own may hold a link that can be clicked. */
function line({ author, place, time, text, link }, isOwn = false) {
  return el(isOwn ? "div.line.own" : "div.line", {},
    el("div.heading", {},
      el("bdi.author", {}, author),
      el("bdi.soft", {}, place),
      el("time", { datetime: new Date(time).toISOString() }, dateOf(time)),
      /^https?:/.test(link ?? "") && el("a", { href: link, target: "_blank", rel: "noopener noreferrer" }, "Open in chat")),
    richText(text, isOwn));
}

function form(selector, onsubmit, ...children) {
  return el(selector, { onsubmit(event) { event.preventDefault(); onsubmit(event); } }, ...children);
}

function select(label, options, chosen, onchange) {
  const box = el("select", { "aria-label": label, "data-key": label }, options.map(([value, text]) => el("option", { value }, text)));
  box.value = chosen;
  if (onchange) box.addEventListener("change", () => onchange(box.value));
  return box;
}

function textBox(label, value = "", more = {}) {
  return el("input", { type: "text", "aria-label": label, placeholder: label, value, required: "", autocomplete: "off", ...more });
}

/** A button that swaps its row of buttons for a form, and gives the focus back on Cancel. */
function opensEditor(label, { fields, about, submit, send }, isMain = false) {
  const opener = button(label, () => {
    const [row, boxes] = [opener.parentElement, fields()];
    const cancel = () => { editor.replaceWith(row); opener.focus(); };
    const editor = form("form.stack.editor", (event) => send(event, ...boxes.map((box) => box.value)), boxes,
      el("p.soft", {}, about),
      el("div.buttons", {}, el("button.main", {}, submit), button("Cancel", cancel)));
    editor.addEventListener("keydown", ({ key }) => { if (key === "Escape") cancel(); });
    row.replaceWith(editor);
    boxes.at(-1).focus();
  }, isMain);
  return opener;
}

const answerBox = (text = "") => el("textarea", { "aria-label": "The answer", required: "", maxlength: 3000 }, text);

/** What cannot be undone takes a second press. */
function asksFirst(label, question, onsure) {
  const opener = button(label, () => {
    const cancel = button("Cancel", () => { asking.replaceWith(opener); opener.focus(); });
    const asking = el("span.buttons", { role: "group", "aria-label": question }, question, button(label, onsure, true), cancel);
    opener.replaceWith(asking);
    cancel.focus();
  });
  return opener;
}

/** Without a count, `hasMore` says whether there is a next page. */
function pager(page, { count, hasMore = (page + 1) * PAGE_SIZE < count }, turn) {
  if (!page && !hasMore) return null;
  const step = (label, by, isOff) => el("button", { disabled: isOff, "data-key": label, onclick: () => turn(page + by) }, label);
  const where = count ? `Page ${page + 1} of ${Math.ceil(count / PAGE_SIZE).toLocaleString("en")}` : `Page ${page + 1}`;
  return el("div.buttons", {}, step("Previous", -1, !page), el("span.soft", {}, where), step("Next", 1, !hasMore));
}

function duration(seconds) {
  if (seconds == null) return "–";
  const [size, unit] = [[86400, "d"], [3600, "h"], [60, "min"]].find(([least]) => seconds >= 1.5 * least) ?? [1, "s"];
  return `${Math.round(seconds / size)} ${unit}`;
}

/** A bar for each day. `series` names what to draw, by its key. The same figures are in a table. */
function chart(title, days, series, { format = (n) => n.toLocaleString("en"), isStacked = true, empty, about }) {
  const keys = Object.keys(series);
  const values = (day) => keys.map((key) => day[key] ?? 0);
  const most = Math.max(...days.map((day) => isStacked ? values(day).reduce((a, b) => a + b) : Math.max(...values(day))));
  const heading = [el("h3", {}, title), about && el("p.soft", {}, about)];
  if (!most) return el("section.card", {}, heading, el("p.soft", {}, empty));
  const bars = days.map((day) => el("div", { title: `${day.day}: ${keys.map((key) => `${series[key]} ${format(day[key])}`).join(", ")}` },
    keys.map((key) => {
      const part = el(`span.of-${key}`);
      part.style.height = day[key] ? `max(${100 * day[key] / most}%, 2px)` : "0";
      return part;
    })));
  const rows = days.filter((day) => values(day).some(Boolean)).reverse().map((day) =>
    el("tr", {}, el("th", { scope: "row" }, day.day), keys.map((key) => el("td", {}, format(day[key])))));
  return el("section.card", {}, heading,
    el("ul.legend.soft", {}, keys.map((key) => el("li", {}, el(`span.of-${key}`), series[key]))),
    el(isStacked ? "div.chart" : "div.chart.beside", { role: "img", "aria-label": `${title}, by day. The table below has the figures.` }, bars),
    el("p.ends.soft", {}, el("span", {}, days[0].day), el("span", {}, `highest: ${format(most)}`), el("span", {}, days.at(-1).day)),
    el("details", {}, el("summary", {}, "As a table"),
      el("table", {}, el("tr", {}, el("th", { scope: "col" }, "Day"), keys.map((key) => el("th", { scope: "col" }, series[key]))), rows)));
}

function download(name, text) {
  const href = URL.createObjectURL(new Blob([text], { type: "text/markdown" }));
  el("a", { href, download: name }).click();
}

function base64Of(file) {
  return new Promise((resolve, reject) => {
    const reader = Object.assign(new FileReader(), { onerror: reject, onload: () => resolve(reader.result.split(",")[1] ?? "") });
    reader.readAsDataURL(file);
  });
}
