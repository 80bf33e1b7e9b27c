// Draws the upgrade view. All of its state is in the address.
"use strict";
(() => {
  const { element, sentence, counted, tag, swatch, copyable, verdict, fillPicker, setQuery } = window.reproWidgets;
  const { readFreeze, canonical, same } = window.reproVersions;
  const { assess, packagesOf } = window.reproUpgrade;
  const data = window.reproData;
  const form = document.getElementById("pick");
  const freeze = document.getElementById("freeze");
  const relevant = new Set(data.cases.flatMap(packagesOf));
  const GROUPS = [
    { change: "newly_hit", heading: "Starts breaking", count: "newly broken", css: "bug" },
    { change: "unknown_before", heading: "Affected after, unknown before", count: "affected, unknown before", css: "bug", rare: true },
    { change: "fixed", heading: "Gets fixed", count: "fixed", css: "pass" },
    { change: "still_hit", heading: "Stays broken", count: "still broken", css: "other-error" },
    { change: "unknown", heading: "Untested", count: "untested", css: "not-run", note: "No result covers the release that you would move to." },
  ];

  const groupOf = ({ change, unknownBefore }) => (unknownBefore ? "unknown_before" : change);
  const ownVersions = () => new Map([...readFreeze(freeze.value)].filter(([name]) => relevant.has(name)));
  const pinsOf = (versions) => [...versions].map(([name, version]) => (version ? `${name}==${version}` : name));
  const meta = (...text) => element("p", { class: "meta" }, text);

  function chip({ entry, device }, standing) {
    if (standing.exempt) return element("span", { class: "chip not-run" }, "does not apply");
    const look = data.looks[standing.state];
    const content = [
      element("span", { class: "symbol", "aria-hidden": true }, look.symbol),
      element("span", { class: "version" }, standing.version || "unknown version"),
      ` ${look.words}`,
    ];
    const attributes = { class: `chip ${look.css}` };
    if (!standing.listed) return element("span", attributes, content);
    return element("a", { ...attributes, href: `${entry.evidence[device]}#${encodeURIComponent(standing.version)}` }, content);
  }

  function remarks({ entry, device, unknownBefore, after }) {
    return [
      unknownBefore && "It is not known whether it affects you already.",
      after.undecided.length > 0 && `It applies only with ${after.undecided.join(", ")}, and your version of that is not known.`,
      entry.flaky[device]?.includes(after.version) && `Runs disagree on ${after.version}.`,
    ].filter(Boolean);
  }

  function workarounds({ entry, device, after }) {
    const items = entry.workarounds.map(({ description, trials }) => {
      const trial = trials[device]?.find(({ releases }) => releases.includes(after.version));
      const words = { pass: "measured to work on", bug: "does not help on", "other-error": "fails another way on" };
      const where = element("span", { class: "meta" }, ` ${words[trial?.outcome] ?? "not measured on"} ${after.version}`);
      return element("li", {}, swatch(trial?.outcome ?? "not-run"), element("span", {}, description, where));
    });
    return items.length > 0 && element("ul", { class: "trials", "aria-label": "Workarounds" }, items);
  }

  function item(finding) {
    const { entry, change, before, after } = finding;
    const title = [
      element("a", { href: entry.page }, entry.title),
      entry.applies.length > 0 && tag(`only with ${entry.applies.join(", ")}`),
      finding.device === "cuda" && tag("GPU"),
    ];
    const unmoved = before.version === after.version && before.exempt === after.exempt;
    const shift = element("p", { class: "shift" }, !unmoved && [chip(finding, before), " to "], chip(finding, after));
    const attributes = { "data-case": entry.id };
    if (change === "unknown") return element("li", attributes, element("div", {}, title, remarks(finding).map((each) => meta(each))), shift);
    const effect = finding.onlyIf.length > 0 && element("p", { class: "eyebrow" }, GROUPS.find((each) => each.change === groupOf(finding)).heading);
    const details = [effect, element("h3", {}, title), verdict(entry), remarks(finding).map((each) => meta(each))];
    return element("li", { ...attributes, class: "card" }, element("div", {}, details, after.hit && workarounds(finding)), shift);
  }

  function section(id, heading, note, findings) {
    if (findings.length === 0) return null;
    const list = element("ul", { class: id === "unknown" ? "rows" : "findings" }, findings.map(item));
    return element("section", { id }, element("h2", {}, heading), note && meta(note), list);
  }

  function advice(move, to, findings) {
    const { hitsNone, hitsNothingNew } = move;
    const caveat = ({ untested, downgrade }) =>
      (downgrade ? " That is a downgrade." : "") + (untested ? ` ${sentence(counted(untested, "case"))} untested there.` : "");
    const lines = [move.yanked && `${to} is yanked from the index.`];
    let best = hitsNone;
    if (hitsNone && same(hitsNone.version, to)) {
      lines.push(`${to} hits none of the known ${move.package} cases that apply.${caveat(hitsNone)}`);
    } else if (hitsNone) {
      lines.push(`The nearest release that hits none of the known cases is ${hitsNone.version}.${caveat(hitsNone)}`);
    } else {
      lines.push(`No ${move.package} release is known to be clear of every case.`);
    }
    const breaksSomething = findings.some(({ change }) => change === "newly_hit");
    if (breaksSomething && hitsNothingNew && !same(hitsNothingNew.version, to) && hitsNothingNew.version !== hitsNone?.version) {
      lines.push(`The nearest that breaks nothing new is ${hitsNothingNew.version}.${caveat(hitsNothingNew)}`);
      best ??= hitsNothingNew;
    }
    const pin = best && !same(best.version, to) && copyable(`${move.package}==${best.version}`, "the pin");
    return element("div", { class: "notice alternative", id: "nearest" }, element("p", {}, lines.filter(Boolean).join(" ")), pin);
  }

  function provenance({ consulted }, command) {
    const days = consulted.map((entry) => entry.last_measured?.slice(0, 10)).filter(Boolean).sort();
    const when = days.length ? `, last measured ${[...new Set([days[0], days.at(-1)])].join(" to ")}` : "";
    return element(
      "section",
      {},
      element("h2", {}, "What this rests on"),
      meta(
        `${sentence(counted(consulted.length, "case"))} consulted${when}. Each release was measured beside the packages of its own time, `,
        "which may differ from yours. For your exact environment, or to gate a pull request:",
      ),
      copyable(command, "the command"),
    );
  }

  function draw() {
    const [name, from, to, device] = ["package", "from", "to", "device"].map((key) => form.elements[key]?.value);
    const own = ownVersions();
    const answer = document.getElementById("answer");
    document.getElementById("freeze-note").textContent = !freeze.value.trim()
      ? "It is read in your browser. Only the versions that some case depends on go into the address."
      : own.size
        ? `Using ${pinsOf(own).join(", ")}.`
        : "No line of this names a package that a case depends on.";
    if (!name) return answer.replaceChildren(element("p", { class: "notice" }, "There are no cases yet."));
    setQuery({ package: name, from, to, ...(device === "cuda" && { device }), ...(own.size > 0 && { env: pinsOf(own).join(",") }) });
    if (!to) return answer.replaceChildren(element("p", { class: "notice" }, `No release of ${name} has been measured yet.`));

    const upgrade = assess(data, new Map([...own, [name, from]]), new Map([...own, [name, to]]), device);
    const groups = GROUPS.map((group) => ({ ...group, findings: upgrade.findings.filter((each) => groupOf(each) === group.change) }))
      .filter(({ rare, findings }) => !rare || findings.length > 0);
    const tally = groups.map(({ count, css, findings }) =>
      element("li", { class: findings.length ? css : "none" }, element("b", {}, String(findings.length)), ` ${count}`),
    );
    const unlisted = own.size ? "These concern you only if you have a package that is not in what you pasted." : "Add your pip freeze above to see whether these concern you.";
    const pin = /^[\w.+-]+$/.test(to) ? `${name}==${to}` : `${name}==VERSION`;
    const sections = groups.map(({ change, heading, note, findings }) => section(change, heading, note, findings));
    sections.splice(-1, 0, section("conditional", "Depends on your other packages", unlisted, upgrade.conditional));
    const parts = [
      element("ul", { class: "tally" }, tally),
      upgrade.moves.map((move) => advice(move, to, upgrade.findings)),
      upgrade.conditional.length > 0 &&
        element("p", { class: "meta aside" }, "Not counted: ", element("a", { href: "#conditional" }, `${counted(upgrade.conditional.length, "case")} depending on your other packages`), "."),
      sections,
      provenance(upgrade, `repro check --to ${pin}${device === "cuda" ? " --device cuda" : ""}`),
    ];
    answer.replaceChildren(element("div", {}, parts));
    document.title = `${name} ${from} to ${to} · repro`;
    document.getElementById("announce").textContent = groups.map(({ heading, findings }) => `${heading}: ${findings.length}.`).join(" ");
  }

  function pick(name, from, to) {
    fillPicker(form, { name, from: from || ownVersions().get(canonical(name ?? "")), to });
    draw();
  }

  form.addEventListener("change", ({ target }) => {
    if (target.name === "package") pick(target.value);
    else if (target !== freeze) draw();
  });
  freeze.addEventListener("input", () => {
    const { package: name, from, to } = form.elements;
    pick(name.value, ownVersions().get(name.value) || from.value, to.value);
  });

  const asked = new URLSearchParams(location.search);
  freeze.value = (asked.get("env") ?? "").replaceAll(",", "\n");
  document.getElementById("own").open = freeze.value !== "";
  if (form.elements.device && asked.get("device") === "cuda") form.elements.device.value = "cuda";
  const name = asked.get("package");
  if (name && !data.packages.some((each) => each.name === canonical(name))) {
    fillPicker(form, {});
    document.getElementById("answer").append(element("p", { class: "notice" }, `No case is about ${name}, so nothing is known of it. Pick a package above.`));
  } else {
    pick(name ?? data.packages[0]?.name, asked.get("from"), asked.get("to"));
  }
})();
