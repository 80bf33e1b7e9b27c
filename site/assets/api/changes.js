// What happened to a name from one release to the next. It mirrors registry/api/changes.py.
"use strict";
(() => {
  const api = window.reproApi;
  const NAMED = 6;
  const BECOMINGS = ["property", "class", "module"];

  const change = (pkg, name, kind, at, before, detail = "", moved_to = null) => ({ package: pkg.name, name, kind, at, before, detail, moved_to });
  const deprecation = (until) => (until ? `deprecated, to be removed in ${until}` : "deprecated");
  const someOf = (names) => names.slice(0, NAMED).join(", ") + (names.length > NAMED ? ` and ${names.length - NAMED} more` : "");
  const without = (names, ...others) => [...names].filter((name) => !others.some((other) => [...other].includes(name)));

  function changesIn(pkg, name, timeline) {
    const certain = [...timeline].filter(([, step]) => api.isCertain(step));
    return certain.slice(1).flatMap(([at, now], place) => {
      const [[before, old], changes] = [certain[place], []];
      if (old.presence !== now.presence) {
        const isGone = now.presence === "absent";
        changes.push(change(pkg, name, isGone ? "removed" : "added", at, before, howKnown(old, now), isGone ? movedTo(pkg, old, before, at, name) : null));
      } else if (old.fact && now.fact) {
        const kinds = [old.kind, now.kind];
        const became = kinds.includes("function") && kinds.some((kind) => BECOMINGS.includes(kind)) ? [`became a ${now.kind}`] : [];
        const detail = [...became, ...signatureChanges(pkg.surface(before).signature(old), pkg.surface(at).signature(now))].join("; ");
        if (detail) changes.push(change(pkg, name, "changed", at, before, detail));
      }
      const until = now.fact?.deprecated ?? null;
      if (until !== null && old.fact?.deprecated !== until) changes.push(change(pkg, name, "changed", at, before, deprecation(until)));
      return changes;
    });
  }

  function howKnown(old, now) {
    if (now.flags.includes("conditional")) return "only under a condition, such as an optional dependency";
    return [...old.flags, ...now.flags].includes("stub") ? "according to its stub" : "";
  }

  function* signatureChanges(old, now) {
    if (!old || !now || JSON.stringify([old, [...old.keywords]]) === JSON.stringify([now, [...now.keywords]])) return;
    if (old.required.has("self") !== now.required.has("self")) return;
    const [had, has] = [old, now].map(({ parameters }) => parameters.map(({ name }) => name));
    const gone = without(had, has, now.keywords);
    const mayTake = now.anyKeyword || now.foreignBases.length > 0;
    const byPosition = [old, now].map(({ positional }) => positional.map(({ name }) => name).filter((name) => had.includes(name) && has.includes(name)));
    const shared = byPosition.map((names) => names.filter((name) => byPosition.every((side) => side.includes(name))).join());
    const listed = {
      gained: without(has, had, now.required),
      "now requires": without(now.required, old.required),
      "no longer requires": without(old.required, now.required).filter((name) => has.includes(name)),
      [mayTake ? "no longer names" : "no longer takes"]: [...gone, ...(mayTake ? [] : without(old.keywords, now.keywords))],
      "takes only by keyword": [...without(had, has, gone), ...without(...byPosition)],
    };
    for (const [words, names] of Object.entries(listed)) if (names.length) yield `${words} ${someOf(api.distinct(names).sort())}`;
    if (shared[0] !== shared[1]) yield "reordered its parameters";
    if (old.anyKeyword !== now.anyKeyword) yield `${now.anyKeyword ? "now takes" : "no longer takes"} any keyword`;
    if (old.anyPositional !== now.anyPositional) yield `${now.anyPositional ? "now takes" : "no longer takes"} any number of arguments`;
    for (const keyword of now.oldKeywords) {
      const [name, until, replacement] = keyword;
      if (old.oldKeywords.find(([other]) => other === name)?.join() !== keyword.join()) {
        yield `${name} is ${deprecation(until)}${replacement ? ` (use ${replacement})` : ""}`;
      }
    }
  }

  function movedTo(pkg, old, before, at, name) {
    const { key, kind } = old;
    if (!key) return old.fact?.text || null;
    if (key.isMember || !key.isName || kind === "alias") return (kind === "alias" && old.foreign[0]) || null;
    const [then, now] = [pkg.surface(before), pkg.surface(at)];
    if (now.at(key)?.kind === kind) return key.dotted === name ? null : api.shortestName(pkg, at, key);
    const isNamesake = (other) => other.leaf === key.leaf && other.isName && !other.isMember && !other.owner.includes("dummy_");
    const namesakes = pkg.namedKeys(key.leaf).filter((other) => isNamesake(other) && now.at(other)?.kind === kind);
    const stoodIn = old.fact.deprecated !== null || (kind === "class" && then.lineage(key).classes.slice(1).some(([base]) => base.leaf === key.leaf));
    return namesakes.length === 1 && (stoodIn || !then.at(namesakes[0])) ? api.shortestName(pkg, at, namesakes[0]) : null;
  }

  Object.assign(api, { change, changesIn, movedTo, deprecation });
})();
