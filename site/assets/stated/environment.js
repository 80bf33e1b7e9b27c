// How statements add up to an environment, and which Pythons and extras a text allows.
"use strict";
((stated) => {
  const { parse, compare, spelt, canonical, meets, fitsPython } = window.reproVersions;
  const { DEFAULT_PYTHON, LONGEST_QUOTE } = stated.constants.environment;
  const { CLAUSES, ALWAYS, NEVER, MOST_SELECTIONS } = stated.constants.extras;

  const printable = (text) => text.replace(/\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b\n]*(?:\x07|\x1b\\))|[\0-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]/g, "");
  const oneLine = (text) => text.trim().split(/\s+/).join(" ");

  function quoted(text) {
    const line = oneLine(printable(text)).replace(/(?<=:\/\/)[^/\s]+@/g, "").replace(/(:\/\/\S*?)\?\S+/g, "$1");
    return line.length <= LONGEST_QUOTE ? line : `${line.slice(0, LONGEST_QUOTE - 1)}…`;
  }

  // Poetry's `^1.2`, `~1.2` and bare `1.2.3` as a standard clause.
  function standardClause(clause) {
    const [, operator, version] = /^([~^])\s*(\d+(?:\.\d+)*)$/.exec(clause) ?? [];
    if (!operator) return /^\d/.test(clause) ? `==${clause}` : clause;
    const parts = version.split(".").map(Number);
    const raised = Math.min(parts.length - 1, operator === "^" ? [...parts, 1].findIndex(Boolean) : 1);
    return `>=${version},<${[...parts.slice(0, raised), parts[raised] + 1].join(".")}`;
  }

  const standardSpecifier = (constraint) =>
    constraint.trim().split(/\s*,\s*|(?<=[\d*])\s+(?=[<>=!~^])/).filter((clause) => clause !== "*").map(standardClause).join(",");

  // A constraint that cannot be read rules out nothing.
  const admitsPython = (constraint, minor) =>
    constraint.split(/\|+/).map((choice) => stated.clausesOf(standardSpecifier(choice))).some((clauses) => !clauses || fitsPython(clauses, minor));

  // All of them first, then ever more from none on.
  function* selections(named) {
    yield named;
    function* ofSize(size, from) {
      if (size === 0) yield [];
      else for (let i = from; i <= named.length - size; i++) for (const rest of ofSize(size - 1, i + 1)) yield [named[i], ...rest];
    }
    for (let size = 0; size < named.length; size++) yield* ofSize(size, 0);
  }

  // A package stated at two versions is taken at neither.
  class Statements {
    python = null;
    #pins = new Map();
    #leftOut = [];

    pin(name, version, text, line) {
      if (!/^[a-z0-9]([\w.-]*[a-z0-9])?$/i.test(name.trim())) return this.cannotRead(text, { reason: "not a package name", line });
      if (!parse(version)) return this.cannotRead(text, { reason: `${quoted(version)} is not a version`, line, name });
      const key = canonical(name.trim());
      if (!this.#pins.has(key)) this.#pins.set(key, []);
      this.#pins.get(key).push({ version: parse(version), text, line });
    }

    // `doubtful`: it may stand for something installed. `clauses`: it asks for a release without saying which.
    leaveOut(text, { reason, line = null, name, doubtful = true, clauses = null, unread = null }) {
      this.#leftOut.push({ text: quoted(text), reason, line, package: name ? canonical(name) : null, doubtful, clauses, unread });
    }

    cannotRead(text, details) {
      this.leaveOut(text, { reason: "not understood", unread: "line", ...details });
    }

    isElsewhere(text, name, line) {
      this.leaveOut(text, { reason: `not for Python ${this.markerPython} on linux`, line, name, doubtful: false });
    }

    isUnreleased(text, name, line) {
      this.leaveOut(text, { reason: stated.constants.requirement_lines.NOT_FROM_AN_INDEX, line, name });
    }

    has(name) {
      return this.#pins.has(canonical(name));
    }

    statePython(version) {
      this.python ??= /^[23]\.\d+/.exec(version)?.[0] ?? null;
    }

    // A range of Pythons states one only where it leaves no choice, or rules out the default.
    allowPython(required) {
      const allowed = [11, 10, 12, 9, 13, 8, 14, 7, 15, 6].map((minor) => `3.${minor}`).filter((minor) => admitsPython(required, minor));
      if (allowed.length === 1 || (allowed.length > 0 && !allowed.includes(DEFAULT_PYTHON))) this.statePython(allowed[0]);
    }

    get markerPython() {
      return this.python ?? DEFAULT_PYTHON;
    }

    // Each of `conflicts` names extras of which at most one can be installed.
    appliesWithSomeExtras(marker, conflicts = []) {
      const choice = ({ kind, name }) => `${kind} ${name}`;
      const named = new Set(CLAUSES.flatMap((clause) => [...marker.matchAll(clause.every)].map(({ groups }) => choice(groups))));
      let tried = 0;
      for (const selected of selections([...named].sort())) {
        if (++tried > MOST_SELECTIONS) break;
        if (conflicts.some((conflict) => selected.filter((choice) => conflict.includes(choice.split(" ")[1])).length > 1)) continue;
        const settle = (...found) => (selected.includes(choice(found.at(-1))) !== Boolean(found.at(-1).negated) ? ALWAYS : NEVER);
        if (stated.markerOf(CLAUSES.reduce((text, clause) => text.replace(clause.every, settle), marker))(this.markerPython)) return true;
      }
      return false;
    }

    environment() {
      const packages = new Map();
      for (const name of [...this.#pins.keys()].sort()) {
        const pins = this.#pins.get(name);
        const versions = pins.map(({ version }) => version).sort(compare).filter((version, i, all) => i === 0 || compare(version, all[i - 1]));
        const reason = `${name} is stated as ${versions.map(spelt).join(" and as ")}`;
        if (versions.length === 1) packages.set(name, spelt(versions[0]));
        else for (const { text, line } of pins) this.cannotRead(text, { reason, line, name });
      }
      // A range beside a pin leaves nothing open, unless the two disagree.
      const isSettled = (left) => left.clauses && packages.has(left.package);
      for (const { text, line, package: name, clauses } of this.#leftOut.filter(isSettled)) {
        const reason = `it rules out ${packages.get(name)}, which is stated too`;
        if (!meets(parse(packages.get(name)), { clauses })) this.cannotRead(text, { reason, line, name, doubtful: false });
      }
      const leftOut = this.#leftOut.filter((left) => !isSettled(left)).sort((one, other) => one.line - other.line);
      return { packages, python: this.python, leftOut };
    }
  }

  Object.assign(stated, { Statements, printable, oneLine, standardSpecifier, admitsPython });
})(window.reproStated);
