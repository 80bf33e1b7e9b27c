// How each kind of search result is drawn.
"use strict";
window.reproCards = (() => {
  const { element, counted, tag, meta, conditionTags, releaseAddress, copyable } = window.reproWidgets;
  const { parse, compare, same } = window.reproVersions;
  const { isFirm } = window.reproAdvice;
  const BASIS = { "error-and-place": "same error, same place", error: "same error message", words: "similar words" };
  const ELSEWHERE = "same message, raised elsewhere: it may be unrelated";
  const TIED = "same message as another case: it may be either";
  const EVERYDAY = "same message, which has many causes: paste the whole traceback";
  const REMEDIES_SHOWN = 3;

  const link = (href, text) => element("a", { href }, text);
  const card = (attributes, heading, ...content) => element("li", { class: "card", ...attributes }, element("div", {}, element("h3", {}, heading), content));
  const nameAddress = (name) => `api.html?${new URLSearchParams({ name })}`;

  function remedyItem({ kind, label, requirement: pin, code, instead_of: old, basis }) {
    const lines = code && copyable(code.trim(), "the code");
    if (lines) lines.classList.add("lines");
    return element(
      "li",
      { "data-remedy": kind },
      element("p", {}, label, kind === "downgrade" && !label.startsWith("Downgrade") && tag("a downgrade")),
      pin && copyable(pin, "the pin"),
      lines,
      meta(old && ["In place of ", element("code", {}, old.trim()), ". "], basis.join(" ")),
    );
  }

  function caseCard(match, adviser) {
    const { id, page, title, applies, unless, verdict, caveats, advice } = reproData.cases.find((entry) => entry.id === match.case);
    const remedies = adviser.remediesFor(match).slice(0, isFirm(match) ? REMEDIES_SHOWN : 1);
    const hidden = advice.remedies.length - remedies.length;
    return card(
      { "data-case": id },
      [link(page, title), tag(match.elsewhere ? ELSEWHERE : match.tied ? TIED : match.everyday ? EVERYDAY : BASIS[match.basis]), conditionTags({ applies, unless })],
      element("p", {}, verdict, caveats.length > 0 && element("span", { class: "meta" }, ` (${caveats.join("; ")})`)),
      advice.headline && element("p", {}, element("strong", {}, `${advice.headline}.`), ` ${advice.reason}`),
      remedies.length > 0 && element("ul", { class: "remedies", "aria-label": "What to do" }, remedies.map(remedyItem)),
      hidden > 0 && meta(isFirm(match) ? "The case's page has more ways out." : "If this is your problem, the case's page says what else to do."),
    );
  }

  function changeCard({ change, sentence, too_new, pin, advice, certain }) {
    const holds = pin && !too_new && advice.some((line) => line.includes(`hold ${pin}`));
    const hasUpgrade = holds && advice.some((line) => /: upgrade \S+, or hold/.test(line));
    return card(
      { "data-change": `${change.package} ${change.kind} ${change.at}` },
      [`${certain ? "" : "A possible cause: "}${sentence}`, tag("read, not run")],
      advice.map((line) => element("p", {}, line)),
      holds && meta(`That pin is a downgrade, to before ${change.package} ${change.at}.`),
      certain && pin && !hasUpgrade && element("div", {}, copyable(pin, "the pin")),
      meta(
        change.kind !== "message" && [link(nameAddress(change.name), `History of ${change.name}`), " · "],
        link(releaseAddress(change.package, change.at), `What ${change.package} ${change.at} changed`),
      ),
    );
  }

  function regionCard({ packages, page, example, where, yours, isFirm: isShown, caller }) {
    const moves = [...(yours?.nearest ?? [])].map(([name, version]) => {
      const side = packages.indexOf(name);
      const verb = compare(parse(version), parse(yours.pair[side])) > 0 ? "Upgrade" : "Downgrade";
      const [row, column] = yours.pair.with(side, version);
      const basis = [`It is the nearest release that works with ${packages[1 - side]} ${yours.pair[1 - side]} (${yours.grid.cells.get(row).get(column).knowledge}).`];
      return { kind: verb.toLowerCase(), label: `${verb} ${name}`, requirement: `${name}==${version}`, basis };
    });
    const pair = yours ? new URLSearchParams(packages.map((name, side) => [name, yours.pair[side]])) : example;
    return card(
      { "data-grid": packages.join(" ") },
      [link(`${page}?${pair}`, `This error was ${isShown ? "" : "also "}measured where ${packages.join(" and ")} do not fit each other`), yours && tag("your versions")],
      element("p", {}, `The pairs that fail with it: ${where}.`),
      !isShown && meta(`Nothing shows that your error comes through ${caller}, so this may be unrelated.`),
      moves.length > 0 && element("ul", { class: "remedies", "aria-label": "What to do" }, moves.sort((one, other) => other.kind.localeCompare(one.kind)).map(remedyItem)),
    );
  }

  function nameCard({ name, answer, changes, problem, suggestions }) {
    if (problem) return card({ "data-name": "" }, problem, element("p", {}, "Did you mean ", suggestions.map((other, place) => [place > 0 && " or ", link(nameAddress(other), other)]), "?"));
    return card({ "data-name": name }, [link(nameAddress(name), `History of ${name}`), tag("read, not run")], element("p", {}, answer), meta(`Its timeline has ${counted(changes.length, "change")}.`));
  }

  function packageCard({ name, page, cases }, remark) {
    return card({ "data-package": name }, link(page, name), meta(remark ?? `Its releases, and ${counted(cases, "known case")}.`));
  }

  // "4.47" is the release 4.47.0. Only if there is no such release does it stand for its series.
  function releaseCards(name, version) {
    const packages = reproData.packages.filter((pkg) => !name || pkg.name === name);
    const found = packages.flatMap((pkg) => {
      const release = pkg.releases.find((other) => same(other, version)) ?? pkg.releases.find((other) => other.startsWith(`${version}.`));
      return release ? [{ title: `${pkg.name} ${release}`, href: releaseAddress(pkg.name, release), cases: pkg.changed_at.filter((at) => at === release).length }] : [];
    });
    if (name && !found.length) return [packageCard(packages[0], `No release ${version} of it is known here. Its page lists those that are.`)];
    return found.sort((one, other) => other.cases - one.cases).map(({ title, href, cases }) =>
      card({ "data-release": title }, link(href, title), meta(cases > 0 && `${counted(cases, "known case")} changed here. `, "See what this release broke, fixed and removed.")),
    );
  }

  const noteCard = (...content) => element("li", { class: "notice" }, element("div", {}, element("p", {}, content)));

  return { caseCard, changeCard, regionCard, nameCard, packageCard, releaseCards, noteCard };
})();
