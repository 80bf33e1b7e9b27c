// Runs the upgrade view: the form changes the question, and each question has an address and a place in the history.
"use strict";
(() => {
  const { element, counted, loadScript } = window.reproWidgets;
  const { fill } = window.reproPicker;
  const { fromAddress, addressOf, readPasted, meaning } = window.reproQuestion;
  const [form, freeze, rowList, output, adder] = ["pick", "freeze", "targets", "answer", "add"].map((id) => document.getElementById(id));
  const LONGEST_KEPT_TEXT = 2 ** 20;
  let question, typing;
  let shown = { rows: [] };
  let reading = {};
  let turn = 0;

  function fillRows(rows) {
    while (rowList.children.length > rows.length) rowList.lastElementChild.remove();
    while (rowList.children.length < rows.length) rowList.append(document.getElementById("target").content.cloneNode(true));
    rows.forEach(({ name, old, to }, i) => {
      const row = rowList.children[i];
      fill(row, { name, from: old, to }, { from: old || (old === undefined ? "none" : "unknown") });
      row.setAttribute("aria-label", name);
      Object.assign(row.querySelector(".remove"), { hidden: rows.length === 1, ariaLabel: `Remove ${name}` });
    });
    adder.hidden = rows.length >= window.reproReleases.length;
  }

  function noteOn({ refusal, count, python, doubts, strangers }) {
    if (refusal) return "It could not be read.";
    if (!question.text.trim()) return "It stays in your browser. Only the versions of packages that are known here go into the address.";
    const unknown = strangers.length > 0 ? ` Nothing is known here of ${counted(strangers.length, "package")}.` : "";
    const unread = doubts.length > 0 ? ` ${counted(doubts.length, "line")} gave no version.` : "";
    return `Read ${counted(count, "version")}${python ? ` and Python ${python}` : ""}.${unknown}${unread}`;
  }

  function present({ words, node = element("p", { class: "notice refusal" }, words) }) {
    output.replaceChildren(node);
    output.setAttribute("aria-busy", false);
    document.getElementById("announce").textContent = words;
  }

  // An earlier answer must not stay in view as if it were this one's.
  function fail(error) {
    present({ words: `Nothing was checked. ${error.message}` });
    reportError(error);
  }

  // The history keeps the pasted text itself, of which the address has only a part.
  function remember(pasted, rows, how) {
    const address = addressOf({ ...question, rows }, pasted);
    const isNew = how === "push" && address !== new URL(location).search;
    const state = question.text.length < LONGEST_KEPT_TEXT ? { ...question, rows } : null;
    history[isNew ? "pushState" : "replaceState"](state, "", address);
  }

  async function answer(how, isCurrent) {
    if (reading.text !== question.text) reading = { text: question.text, pasted: await readPasted(question.text) };
    if (!isCurrent()) return;
    const { pasted } = reading;
    const { rows, before, targets, refusal } = meaning(question, pasted);
    fillRows(rows);
    form.elements.all.value = question.all ? "latest" : "";
    document.getElementById("chosen").hidden = question.all;
    if (form.elements.device) form.elements.device.value = question.device;
    document.getElementById("freeze-note").textContent = noteOn(pasted);
    if (how) remember(pasted, rows, how);
    shown = { rows, pasted, search: location.search };
    document.title = `${question.all ? "Everything to the newest" : rows.map(({ name, old, to }) => `${name} ${old ? `${old} ` : ""}to ${to}`).join(", ")} · repro`;
    if (refusal) return present({ words: refusal });

    const { device, unread, others = 0 } = question;
    const found = await window.reproCheck({ before, targets, device, python: pasted.python });
    if (!isCurrent()) return;
    const fromOf = (name) => (before.get(name) === pasted.versions.get(name) ? "" : before.get(name));
    const linkTo = (pins) => addressOf({ ...question, all: false, rows: pins.map((pin) => ({ name: pin.package, from: fromOf(pin.package), to: pin.version })) }, pasted);
    const linkWith = (moves) => addressOf({ ...question, rows }, { ...pasted, versions: new Map([...before, ...moves.map((move) => [move.package, move.before])]) });
    present(window.reproUpgradeAnswer.draw(found, { pasted, unread, others, targets, device, linkTo, linkWith }));
  }

  // `how` says whether the address is pushed or replaced. Without it, it stays.
  async function ask(changes, how) {
    question = { ...question, ...changes };
    const mine = ++turn;
    output.setAttribute("aria-busy", true);
    await answer(how, () => mine === turn).catch(fail);
  }

  // What was pasted says where each package is now, unless it does not list it.
  async function paste(text, stretch = {}) {
    const pasted = await readPasted(text);
    if (text !== freeze.value) return;
    reading = { text, pasted };
    ask({ text, unread: 0, others: 0, rows: question.rows.map((row, i) => (pasted.versions.has(shown.rows[i]?.name) ? { ...row, from: "" } : row)) }, stretch.isInHistory ? "replace" : "push");
    stretch.isInHistory = true;
  }

  const chosenRows = () => shown.rows.map(({ name, from, to }) => ({ name, from, to }));
  const positionOf = (control) => [...rowList.children].indexOf(control.closest(".target"));

  async function open(file) {
    await loadScript("assets/stated/read.js");
    freeze.value = await window.reproStated.decode(file);
    await paste(freeze.value);
  }

  form.addEventListener("submit", (event) => event.preventDefault());
  form.addEventListener("change", ({ target }) => {
    const { name, value, files } = target;
    if (target === freeze) return;
    typing = null;
    if (files?.length) open(files[0]).catch(fail).then(() => (target.value = ""));
    else if (name === "all") ask({ all: value !== "" }, "push");
    else if (name === "device") ask({ device: value }, "push");
    else if (name) {
      const changed = (row) => (name === "package" ? { name: value, from: "", to: "" } : { ...row, [name]: value });
      // Choosing where to go leaves where it starts as it is shown.
      const rows = chosenRows().map((row, i) => (i === positionOf(target) ? changed({ ...row, from: row.from || (shown.pasted.count ? "" : shown.rows[i].old) || "" }) : row));
      ask({ rows }, "push");
    }
  });

  // One stretch of typing is one step of the history.
  freeze.addEventListener("input", () => {
    clearTimeout(typing?.timer);
    const stretch = (typing ??= {});
    output.setAttribute("aria-busy", true);
    stretch.timer = setTimeout(() => paste(freeze.value, stretch).catch(fail), 150);
  });

  adder.addEventListener("click", async () => {
    const free = window.reproReleases.filter(({ name }) => !shown.rows.some((row) => row.name === name));
    const { name } = free.find((choices) => shown.pasted.versions.has(choices.name)) ?? free[0];
    await ask({ rows: [...chosenRows(), { name, from: "", to: "" }] }, "push");
    rowList.lastElementChild.querySelector("select").focus();
  });

  rowList.addEventListener("click", async ({ target }) => {
    if (!target.matches(".remove")) return;
    await ask({ rows: chosenRows().filter((_, i) => i !== positionOf(target)) }, "push");
    adder.focus();
  });

  async function restore() {
    clearTimeout(typing?.timer);
    typing = null;
    const restored = history.state ?? fromAddress(location.search);
    freeze.value = restored.text;
    await ask(restored);
  }

  // Following a link within the answer leaves the question as it is.
  addEventListener("popstate", () => location.search !== shown.search && restore());
  form.hidden = window.reproReleases.length === 0;
  if (form.hidden) present({ words: "There are no cases yet." });
  else restore().then(() => document.getElementById(location.hash.slice(1))?.scrollIntoView());
})();
