// Python's versions and requirements (PEP 440), held to the `packaging` library by a test.
"use strict";
window.reproVersions = (() => {
  const VERSION =
    /^v?(?:(\d+)!)?(\d+(?:\.\d+)*)(?:[-_.]?(alpha|a|beta|b|preview|pre|c|rc)[-_.]?(\d*))?(?:-(\d+)|[-_.]?(?:post|rev|r)[-_.]?(\d*))?(?:[-_.]?dev[-_.]?(\d*))?(?:\+[a-z0-9]+(?:[-_.][a-z0-9]+)*)?$/;
  const PHASES = { a: 0, alpha: 0, b: 1, beta: 1 };
  const parsed = new Map();

  // Null if it is no version. A build such as 2.3.1+cu121 is its release.
  function parse(text) {
    if (!parsed.has(text)) parsed.set(text, parseAnew(text));
    return parsed.get(text);
  }

  function parseAnew(text) {
    const found = VERSION.exec((text ?? "").trim().toLowerCase());
    if (!found) return null;
    const [, epoch, release, phase, pre, shortPost, longPost, dev] = found;
    const post = shortPost ?? longPost;
    return {
      epoch: Number(epoch ?? 0),
      release: release.split(".").map(Number),
      pre: phase === undefined ? null : [PHASES[phase] ?? 2, Number(pre)],
      post: post === undefined ? null : Number(post),
      dev: dev === undefined ? null : Number(dev),
    };
  }

  function compareLists(one, other) {
    for (let i = 0; i < Math.max(one.length, other.length); i++) {
      const [a, b] = [one[i] ?? 0, other[i] ?? 0];
      if (a !== b) return a < b ? -1 : 1;
    }
    return 0;
  }

  const base = (version) => [version.epoch, ...version.release];
  const isPrerelease = (version) => version.pre !== null || version.dev !== null;

  function suffix({ pre, post, dev }) {
    const phase = pre ?? [post === null && dev !== null ? -Infinity : Infinity, 0];
    return [...phase, post ?? -1, dev ?? Infinity];
  }

  const compare = (one, other) => compareLists(base(one), base(other)) || compareLists(suffix(one), suffix(other));

  function same(one, other) {
    const [a, b] = [parse(one), parse(other)];
    return (one ?? null) === (other ?? null) || (a !== null && b !== null && compare(a, b) === 0);
  }

  const startsWith = (version, prefix) => prefix.every((part, i) => (base(version)[i] ?? 0) === part);

  function meetsClause(version, clause) {
    const [, operator, text, wildcard] = /^(===|[<>=!~]=|[<>])(.*?)(\.\*)?$/.exec(clause);
    const bound = parse(text);
    if (bound === null) return false;
    const order = compare(version, bound);
    const equal = wildcard ? startsWith(version, base(bound)) : order === 0;
    switch (operator) {
      case "<": // Not the pre-releases of the bound itself.
        return compare(version, isPrerelease(bound) ? bound : { ...bound, dev: 0 }) < 0;
      case ">": // Nor its post-releases.
        return order > 0 && !(version.post !== null && compare({ ...version, post: null, dev: null }, bound) === 0);
      case "<=":
        return order <= 0;
      case ">=":
        return order >= 0;
      case "~=":
        return order >= 0 && startsWith(version, base(bound).slice(0, -1));
      case "!=":
        return !equal;
      default:
        return equal;
    }
  }

  // Of a requirement in canonical spelling, as the data has them.
  function requirement(text) {
    const [, name, clauses] = /^([a-z0-9-]+)(?:\[.*?\])?([<>=!~][^;]*)?/.exec(text);
    return { text, name, clauses: clauses ? clauses.trim().split(",") : [] };
  }

  const meets = (version, { clauses }) => clauses.every((clause) => meetsClause(version, clause));
  const canonical = (name) => name.toLowerCase().replace(/[-_.]+/g, "-");

  // As Python spells it, without a build.
  function spelt({ epoch, release, pre, post, dev }) {
    const parts = [epoch && `${epoch}!`, release.join("."), pre && ["a", "b", "rc"][pre[0]] + pre[1], post !== null && `.post${post}`, dev !== null && `.dev${dev}`];
    return parts.filter(Boolean).join("");
  }

  const minorOf = (version) => [...parse(version).release, 0].slice(0, 2).join(".");
  const order = (one, other) => compare(parse(one), parse(other));

  // Whether some patch release of that minor version meets the clauses.
  function fitsPython(clauses, minor) {
    const named = clauses.map((clause) => clause.replace(/^[<>=!~]+/, "")).filter((bound) => bound.startsWith(`${minor}.`) && parse(bound));
    return [`${minor}.0`, `${minor}.99`, ...named].some((patch) => meets(parse(patch), { clauses }));
  }

  // Whether something is known to be older than something else. Either may be no version.
  const isOlder = (one, other) => parse(one) !== null && parse(other) !== null && order(one, other) < 0;

  return { parse, isOlder, compare, same, isPrerelease, requirement, meets, canonical, spelt, minorOf, order, fitsPython };
})();
