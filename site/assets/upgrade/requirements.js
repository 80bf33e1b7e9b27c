// What releases require of each other, and the moves that this forces. registry/breakage/requirements.py does the same.
"use strict";
window.reproRequirements = (() => {
  const { parse, same, isOlder, meets, minorOf } = window.reproVersions;
  const { packageOf, readAs, installable } = window.reproUpgradeData;
  const DEFAULT_PYTHON = "3.11";
  const clausesOf = (specifier) => specifier.split(",").filter(Boolean);

  return class DeclaredRequirements {
    #declared = new Map();

    constructor(before, python) {
      Object.assign(this, { before, python });
    }

    // A Map from each package that the release requires to its specifiers.
    of(name, version) {
      const key = `${name} ${version}`;
      if (!this.#declared.has(key)) {
        const release = readAs(name, version) ?? this.standIn(name, version);
        const applying = (all = []) => all.filter(({ pythons }) => pythons?.includes(this.python ?? DEFAULT_PYTHON) ?? true).map((declared) => declared.specifier);
        const found = [...packageOf(name).requires].map(([needs, byRelease]) => [needs, applying(byRelease.get(release))]);
        this.#declared.set(key, new Map(found.filter(([, specifiers]) => specifiers.length > 0)));
      }
      return this.#declared.get(key);
    }

    // For a version in use that was not read, such as a development build, the nearest of its minor version.
    standIn(name, stated) {
      if (!parse(stated) || !same(this.before.get(name), stated) || readAs(name, stated)) return undefined;
      const patches = packageOf(name).read.map(({ version }) => version).filter((version) => minorOf(version) === minorOf(stated));
      return patches.find((version) => isOlder(stated, version)) ?? patches.at(-1);
    }

    // Whether that release requires the very release of one of the `others`, and so was built for it.
    pinsOneOf(name, version, others) {
      const pins = (specifier, stated) => specifier.startsWith("==") && parse(stated) && same(specifier.replace(/^=+/, ""), stated);
      return [...this.of(name, version)].some(([needs, specifiers]) => specifiers.some((specifier) => pins(specifier, others.get(needs))));
    }

    // But for those between two versions that were installed together before the upgrade.
    unmet(versions) {
      return [...versions].flatMap(([name, version]) =>
        [...this.of(name, version).keys()].map((needs) => this.#unmetBy(name, version, needs, versions.get(needs))).filter(Boolean),
      );
    }

    // The others of `versions` that could not stay beside that release.
    movedWith(versions, name, version) {
      const pairs = this.unmet(new Map([...versions, [name, version]])).map((unmet) => [unmet.package, unmet.needs]);
      return [...new Set(pairs.filter((pair) => pair.includes(name)).flat())].filter((other) => other !== name).sort();
    }

    installable(name) {
      return installable(packageOf(name).read, this.python);
    }

    // The newest release of a package that is not listed, that the listed ones allow.
    implied(versions, name) {
      return this.installable(name).findLast((version) => this.#suits(name, version, versions));
    }

    // The moves that make room for the `held` packages, and the requirements that no move could meet.
    // Each package moves once, to its newest release that suits those that are settled, unless another pins one of them exactly.
    settle(versions, held) {
      const [current, settled, moves] = [new Map(versions), [...held].sort(), new Map()];
      const isRead = (name) => packageOf(name).read.length > 0;
      const only = (names) => new Map(names.map((name) => [name, current.get(name)]));
      const free = ({ package: name, needs }) => [name, needs].filter((member) => !settled.includes(member));
      const movable = () => this.unmet(only([...settled, ...current.keys()])).find((unmet) => free(unmet).length === 1 && !moves.has(free(unmet)[0]));
      for (let unmet = movable(); unmet; unmet = movable()) {
        const [name] = free(unmet);
        const others = only(settled);
        const fitting = this.installable(name).filter((version) => this.#suits(name, version, others));
        const after = fitting.findLast((version) => this.pinsOneOf(name, version, others)) ?? fitting.at(-1) ?? null;
        moves.set(name, { package: name, before: versions.get(name), after, because: unmet.text });
        if (after) {
          current.set(name, after);
          settled.push(name);
        }
      }
      return { forced: [...moves.values()].filter((move) => move.after || !isRead(move.package)), unmet: this.unmet(current).filter(({ needs }) => isRead(needs)) };
    }

    #suits(name, version, others) {
      return ![...others].some((other) => this.#unmetBy(...other, name, version) || this.#unmetBy(name, version, ...other));
    }

    #unmetBy(name, version, needs, stated) {
      if (!parse(stated) || (same(this.before.get(name), version) && same(this.before.get(needs), stated))) return null;
      const failing = this.of(name, version).get(needs)?.find((specifier) => !meets(parse(stated), { clauses: clausesOf(specifier) }));
      if (!failing) return null;
      const standIn = this.standIn(name, version);
      const claim = standIn ? `likely requires ${needs}${failing}, as ${standIn} does` : `requires ${needs}${failing}`;
      return { package: name, needs, text: `${name} ${version} ${claim}` };
    }
  };
})();
