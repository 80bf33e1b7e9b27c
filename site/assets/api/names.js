// From a name as someone typed it to its history. It mirrors registry/api/names.py and cli/report/api.py.
"use strict";
(() => {
  const api = window.reproApi;
  const { steps, key, span, nameTimeline, definitionTimeline, publicName, parentOf, leafOf } = api;
  const SPELLING = /^((?:[\w-]+\.){0,30}[\w-]+)(?:\((\w*)=?\))?$/;
  const [LONGEST_NAME, SUGGESTED, CONSIDERED] = [500, 3, 25];
  const KINDS = ["class", "function"];

  class NoSuchName extends Error {
    constructor(message, suggestions = []) {
      super(message);
      this.suggestions = api.distinct(suggestions).slice(0, SUGGESTED);
    }
  }

  const exists = (timeline) => steps(timeline).some(({ presence }) => presence === "present");

  // The nearest first.
  function similar(leaf, known) {
    const [wanted, slack] = [leaf.toLowerCase(), Math.max(2, Math.floor(leaf.length / 4))];
    const sharesAnEnd = (other) => other[0] === wanted[0] || other.slice(-3) === wanted.slice(-3);
    const edits = Math.min(slack, 3);
    // Each letter that the other word lacks takes an edit. Indexing the names that this rules out would take most of the time.
    const mayBeNear = (other) => sharesAnEnd(other) && [...other].filter((letter) => !wanted.includes(letter)).length <= edits;
    const near = api.distinct(known.filter((other) => Math.abs(other.length - leaf.length) <= edits && mayBeNear(other.toLowerCase())));
    const index = new MiniSearch({ fields: ["id"], tokenize: (text) => [text] });
    index.addAll(near.map((id) => ({ id })));
    return index.search(wanted, { fuzzy: edits }).slice(0, CONSIDERED).map(({ id }) => id);
  }

  // A question starts again after each piece that it loads, so these are remembered.
  const leavesOf = (pkg) => api.pieces([`${pkg.name}/leaves`])[0];
  const similarIn = api.remembered((pkg) => api.remembered((leaf) => similar(leaf, leavesOf(pkg))));
  const similarClasses = api.remembered((leaf) => {
    const all = api.pieces(api.packages.map(({ name }) => `${name}/leaves`)).flatMap((leaves) => leaves.filter((other) => other[0] <= "Z"));
    return similar(leaf, all).slice(0, SUGGESTED).map((other) => [other, api.packages.filter((pkg) => leavesOf(pkg).includes(other))]);
  });

  function definitions(leaf, spelt = () => leaf, packages = api.packagesFor(leaf)) {
    const timelines = packages.flatMap((pkg) => KINDS.map((kind) => [pkg, definitionTimeline(pkg, spelt(pkg), kind)]));
    return timelines.filter(([, timeline]) => exists(timeline)).map(([pkg, timeline]) => ({ pkg, name: publicName(pkg, timeline) }));
  }

  const elsewhere = (leaf, packages) => (leaf.length > 5 ? definitions(leaf, undefined, packages).map(({ name }) => name) : []);

  function bare(leaf, rest) {
    let found = definitions(leaf, (pkg) => pkg.keys(leaf)[0]?.leaf ?? leaf);
    if (api.isLower(leaf)) found = found.filter(({ name }) => /[^_]_+[^_]/.test(leaf) && name.endsWith(leaf));
    if (found.some(({ name }) => !parentOf(name).includes("._"))) found = found.filter(({ name }) => !parentOf(name).includes("._"));
    if (new Set(found.map(({ name }) => name)).size > 1) throw new NoSuchName(`${leaf} is ambiguous.`, found.map(({ name }) => name + rest));
    return found[0] && { ...found[0], timeline: nameTimeline(found[0].pkg, found[0].name) };
  }

  function dottedIn(pkg, name) {
    const timeline = nameTimeline(pkg, name);
    if (exists(timeline)) return { pkg, name, timeline };
    if (parentOf(name)) return inside(dottedIn(pkg, parentOf(name)), leafOf(name));
    return dottedIn(pkg, pkg.modules.find((module) => module.toLowerCase() === name.toLowerCase()));
  }

  function inside(owner, leaf) {
    const { pkg, name } = owner;
    const member = (spelling) => ({ pkg, name: `${name}.${spelling}`, timeline: api.memberTimeline(pkg, owner.timeline, spelling) });
    const asked = member(leaf);
    if (exists(asked.timeline)) return asked;
    if (steps(owner.timeline).some(({ kind }) => KINDS.includes(kind)) && exists(api.keywordTimeline(pkg, owner.timeline, leaf))) return keywordOf(owner, leaf);
    const isOpen = steps(asked.timeline).some(({ presence }) => presence === "undeclared");
    if (!isOpen && !steps(asked.timeline).every(api.isCertain)) return asked;
    const recased = pkg.namedKeys(leaf).map((other) => other.leaf);
    const close = [];
    // Each candidate may need a piece of its own.
    for (const other of api.distinct([...recased, ...similarIn(pkg)(leaf)])) {
      const candidate = close.length < SUGGESTED && member(other);
      if (candidate && exists(candidate.timeline)) close.push(candidate);
    }
    if (close[0]?.name.toLowerCase() === asked.name.toLowerCase()) return close[0];
    const suggestions = [...elsewhere(leaf), ...close.map((other) => other.name)];
    if (isOpen && !suggestions.length) return asked;
    throw new NoSuchName(`No release of ${pkg.name} from ${pkg.versions[0]} to ${pkg.versions.at(-1)} declares ${asked.name}.`, suggestions);
  }

  function keywordOf({ pkg, name, timeline: callable }, keyword) {
    const timeline = api.keywordTimeline(pkg, callable, keyword);
    if (steps(timeline).some(({ presence }) => presence !== "absent")) return { pkg, name: `${name}(${keyword})`, timeline, kind: "keyword" };
    const close = similar(keyword, api.keywordsOf(pkg, callable)).map((other) => `${name}(${other})`);
    throw new NoSuchName(`In no release that was read does ${name} take ${keyword}.`, close);
  }

  function commandOrModelType(name) {
    for (const [owner, kind] of [["!command", "command"], ["!model-type", "model type"]]) {
      const pkg = api.packagesFor(name).find((provider) => provider.timeline(key(name, owner)).size);
      if (pkg) return { pkg, name, kind, timeline: api.keyTimeline(pkg, key(name, owner)) };
    }
    return null;
  }

  function unread(top, suggests) {
    const modules = suggests ? similar(top, api.packages.flatMap((pkg) => pkg.modules).filter(api.providing)) : [];
    const classes = suggests && !modules.length && !api.isLower(top) ? similarClasses(top).flatMap((similar) => elsewhere(...similar)) : [];
    const keywords = api.isLower(top) && (suggests || top.includes("_")) ? api.classesWithField(top).map((holder) => `${holder}(${top})`) : [];
    const remedy = `${api.isLower(top) ? `A keyword is looked up as Class(${top}). ` : ""}Only the terminal can read another package: repro api does so.`;
    return new NoSuchName(`No package that was read has a module, class or function ${top}. ${remedy}`, [...modules, ...classes, ...keywords]);
  }

  function resolved(spelling, suggests) {
    const parts = SPELLING.exec(spelling.trim().replace(/^[`'"]+|[`'"]+$/g, "").replaceAll(":", ".").slice(0, LONGEST_NAME + 1));
    if (!parts || parts[0].length > LONGEST_NAME) throw new NoSuchName(`“${spelling.slice(0, 80)}” is not a dotted name. Write it like transformers.Trainer.log.`);
    const [head, tail] = api.partition(parts[1], ".");
    const dotted = tail ? `${api.unabridged(head)}.${tail}` : head;
    const [top, ...rest] = dotted.split(".");
    const pkg = api.providing(top.replaceAll("-", "_"));
    const special = !pkg && !rest.length && commandOrModelType(top);
    if (special) return special;
    const start = pkg ? dottedIn(pkg, dotted.replaceAll("-", "_")) : bare(top, parts[0].slice(head.length));
    if (!start) throw unread(top, suggests);
    const named = pkg ? start : rest.reduce(inside, start);
    const asked = parts[2] ? keywordOf(named, parts[2]) : named;
    return { ...asked, isPackage: !asked.name.includes(".") };
  }

  function stretchesOf(timeline) {
    const stretches = [];
    for (const [version, step] of timeline) {
      const [state, why] = api.isCertain(step) ? [step.presence, ""] : ["unknown", step.why];
      if (stretches.at(-1)?.state === state && stretches.at(-1).why === why) stretches.at(-1).versions.push(version);
      else stretches.push({ versions: [version], state, why });
    }
    return stretches;
  }

  function answerOf({ pkg, name, kind }, changes, now, last) {
    const [releases, removal] = [`${pkg.name} ${span(now.versions)}`, changes.findLast((change) => change.kind === "removed" && change.name === name)];
    if (now.state === "unknown") return `Reading cannot tell whether ${releases} has ${name}${now.why && `: ${now.why}`}.`;
    if (now.state === "absent") return removal ? `${pkg.name} removed ${name} in ${removal.isExact ? "" : "or before "}${removal.at}.` : `${releases} does not have ${name}.`;
    const deprecated = last.fact.deprecated === null ? "" : `, and it is ${api.deprecation(last.fact.deprecated)}`;
    return `${releases} has the ${kind ?? (["alias", "value"].includes(last.kind) ? "name" : last.kind)} ${name}${deprecated}.`;
  }

  // Without `suggests`, a name that no package has gets no guesses, which need much more to be loaded.
  function nameHistory(spelling, suggests = true) {
    try {
      const asked = resolved(spelling, suggests);
      const { pkg, name, timeline } = asked;
      const isExact = ({ before, at }) => pkg.versions.indexOf(at) - pkg.versions.indexOf(before) === 1 && !pkg.refusedBetween(before, at).length;
      const found = [...api.changesIn(pkg, name, timeline), ...(asked.isPackage ? api.pieces([`${pkg.name}/packaging`])[0] : [])];
      const changes = found.map((change) => ({ ...change, isExact: isExact(change), date: pkg.releases.get(change.at).date }));
      const stretches = stretchesOf(timeline);
      const answer = answerOf(asked, changes, stretches.at(-1), steps(timeline).findLast(({ fact }) => fact));
      return { name, package: pkg.name, versions: pkg.versions, changes, stretches, answer };
    } catch (error) {
      if (error instanceof NoSuchName) return { problem: error.message, suggestions: error.suggestions };
      throw error;
    }
  }

  api.nameHistory = nameHistory;
})();
