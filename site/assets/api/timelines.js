// One name through all releases, as a Map by version. It mirrors timelines.py and keywords.py in registry/api/.
"use strict";
(() => {
  const api = window.reproApi;
  const { found, unknown, ABSENT, isMissing, mapped, leafOf, key, providing } = api;
  const [MAX_PACKAGES_CROSSED, MOST_HOLDERS] = [3, 12];
  const DOUBTS = ["unknown", "hinted", "undeclared", "absent"];

  const across = (pkg, look) => new Map(pkg.versions.map((version) => [version, look(pkg.surface(version))]));
  const steps = (timeline) => [...timeline.values()];
  const nameTimeline = (pkg, dotted, crossed = 0) => settled(across(pkg, (surface) => surface.find(dotted)), leafOf(dotted), crossed);
  const moduleTimeline = (pkg, module) => across(pkg, (surface) => surface.module(module));
  const memberTimeline = (pkg, owner, leaf) => settled(mapped(owner, (holder, version) => pkg.surface(version).inside(holder, leaf)), leaf, 0);
  const keyTimeline = (pkg, wanted) => across(pkg, (surface) => surface.at(wanted) ?? ABSENT);

  const certainty = ({ presence, flags }) => 2 * DOUBTS.indexOf(presence) + flags.includes("sets");
  const leastCertain = (all) => all.reduce((least, found) => (certainty(found) < certainty(least) ? found : least));

  function settled(timeline, leaf, crossed) {
    const inheritedFrom = api.remembered((base) => inherited(base, leaf, crossed));
    const kinds = new Set(steps(timeline).filter(({ fact }) => fact).map(({ kind }) => kind));
    const isMethod = kinds.size === 1 && kinds.has("function");
    const lagging = new Set([...timeline.keys()].slice(0, Math.max(steps(timeline).findLastIndex(({ fact }) => fact?.flags.includes("stub")), 0)));
    return mapped(timeline, (step, version) => {
      if (lagging.has(version) && step.presence === "absent" && step.flags.includes("stub")) {
        return found("undeclared", { why: "it is compiled, and its stub is silent", flags: ["compiled"] });
      }
      if (step.flags.includes("private")) return found("hinted", { why: "only a stub declares it, perhaps for its own use" });
      if (step.key || !isMissing(step)) return step;
      const worst = leastCertain([step, ...step.foreign.map(inheritedFrom).filter(({ presence }) => presence !== "absent")]);
      return { ...(isMethod && worst.flags.includes("sets") ? ABSENT : worst), foreign: step.foreign, ownerless: step.ownerless };
    });
  }

  function inherited(base, leaf, crossed) {
    const pkg = providing(base);
    if (!pkg || crossed >= MAX_PACKAGES_CROSSED) {
      return found("undeclared", { why: `it inherits from ${base === "?" ? "a class that is chosen as it runs" : `${base}, which was not read`}` });
    }
    const seen = steps(nameTimeline(pkg, `${base}.${leaf}`, crossed + 1));
    return seen.every(isMissing) ? leastCertain(seen) : unknown(`it may inherit ${leaf} from ${base}`);
  }

  const isReal = ({ owner }) => !/(?:^|\.)(?:dummy_|modular_|tests(?:\.|$))/.test(owner);
  const depth = ({ owner }) => 1000 * owner.includes("._") + owner.split(".").length;

  function definitionTimeline(pkg, leaf, kind) {
    const keys = pkg.namedKeys(leaf).filter((named) => named.leaf === leaf && named.isName && !named.isMember && !named.isModule && isReal(named));
    const defining = keys.filter((named) => steps(pkg.named(leaf).get(named)).some((fact) => fact.startsWith(kind)));
    if (!defining.length) return new Map();
    const byDepth = steps(Map.groupBy(keys.sort((one, other) => depth(one) - depth(other)), depth));
    return across(pkg, (surface) => {
      let here = defining.map((entry) => surface.at(entry)).filter((entry) => entry?.kind === kind);
      for (const group of here.length === 1 ? [] : byDepth) {
        const reached = group.filter((named) => surface.at(named)).map((named) => surface.follow(`:${leaf}`, named.owner));
        const nearest = new Map(reached.filter((found) => found.kind === kind).map((found) => [found.key, found]));
        if (nearest.size) {
          here = steps(nearest);
          break;
        }
      }
      return here.length > 1 ? unknown(`${pkg.name} has several things named ${leaf}`) : (here[0] ?? ABSENT);
    });
  }

  function publicName(pkg, timeline) {
    const [version, step] = [...timeline].findLast(([, candidate]) => candidate.key);
    return shortestName(pkg, version, step.key);
  }

  function shortestName(pkg, version, defined) {
    if (defined.isMember) return `${shortestName(pkg, version, defined.holder)}.${defined.leaf}`;
    const [surface, parts] = [pkg.surface(version), defined.isModule ? [] : defined.owner.split(".")];
    const above = parts.slice(1).map((_, place) => key(defined.leaf, parts.slice(0, place + 1).join(".")));
    return (above.find((other) => surface.at(other) && surface.find(other.dotted).key === defined) ?? defined).dotted;
  }

  function keywordTimeline(pkg, callable, keyword) {
    const mayGive = api.remembered((base) => mayGiveField(base, keyword));
    return mapped(callable, (step, version) => {
      if (!step.fact) return { ...step, ownerless: true };
      const signature = pkg.surface(version).signature(step);
      if (!signature) return unknown("its parameters cannot be read");
      if (signature.keywords.has(keyword)) {
        const [, until, replacement] = signature.oldKeywords.find(([name]) => name === keyword) ?? [keyword, null, ""];
        return found("present", { fact: { text: replacement, deprecated: until, flags: [] }, kind: "value", flags: step.flags });
      }
      if (signature.anyKeyword) return found("hinted", { why: "it takes any keyword" });
      const base = signature.foreignBases.find(mayGive);
      return base ? unknown(`it may have that field from ${base}`) : ABSENT;
    });
  }

  function mayGiveField(base, field) {
    const pkg = providing(base);
    const mayHaveIt = ([version, step]) => {
      if (!step.key || step.kind !== "class") return step.presence !== "absent";
      const lineage = pkg.surface(version).lineage(step.key);
      return api.unreadBases(lineage).length > 0 || lineage.classes.some(([, fact]) => api.parseSignature(fact.parameters).keywords.has(field));
    };
    return !pkg || [...nameTimeline(pkg, base)].some(mayHaveIt);
  }

  const keywordsOf = (pkg, callable) => api.distinct([...callable].flatMap(([version, step]) => [...(pkg.surface(version).signature(step)?.keywords ?? [])]));

  // As in registry/api/names.py.
  function classesWithField(field) {
    const holders = api.packagesFor(field).flatMap((pkg) => pkg.namedKeys(field).filter((named) => named.isMember && named.leaf === field).map((named) => [pkg, named.holder.dotted]));
    const timelines = (holders.length <= MOST_HOLDERS ? holders : []).map(([pkg, dotted]) => [pkg, nameTimeline(pkg, dotted)]);
    const taking = timelines.filter(([pkg, timeline]) => steps(keywordTimeline(pkg, timeline, field)).some(({ presence }) => presence === "present"));
    return api.distinct(taking.map((holder) => publicName(...holder))).sort((one, other) => one.split(".").length - other.split(".").length || api.order(one, other));
  }

  Object.assign(api, { classesWithField, steps, nameTimeline, moduleTimeline, memberTimeline, keyTimeline, definitionTimeline, keywordTimeline, keywordsOf, publicName, shortestName });
})();
