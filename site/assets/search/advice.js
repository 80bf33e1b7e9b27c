// What to advise someone whose versions are known. It mirrors registry/lookup/remedies.py.
"use strict";
window.reproAdvice = (() => {
  const { parse, compare, requirement, meets } = window.reproVersions;
  const NARROWED = "The pin leaves out the releases that cannot be installed or fail beside your other packages.";
  const MOST_NOTES = 3;

  const isFirm = (match) => match.basis !== "words" && !match.elsewhere;

  class Adviser {
    constructor(versions = new Map(), grids = [], requirements = null) {
      Object.assign(this, { versions, grids, requirements });
    }

    pin(text) {
      return this.grids.length ? reproPairs.withinWorkingRegions(text, this.versions, this.grids) : text;
    }

    notes() {
      const unmet = this.requirements?.unmet(this.versions) ?? [];
      return unmet.map(({ text, needs }) => `${text}, and you have ${this.versions.get(needs)}. That can cause errors by itself.`).sort().slice(0, MOST_NOTES);
    }

    remediesFor(match) {
      const { remedies } = reproData.cases.find(({ id }) => id === match.case).advice;
      return remedies.filter((remedy) => isFirm(match) || !remedy.requirement).map((remedy) => this.withMoves(this.besideYours(this.fitting(remedy))));
    }

    forBlame(blame) {
      if (!blame.pin) return blame;
      const [pin, name] = [this.pin(blame.pin), blame.change.package];
      if (!pin) return { ...blame, pin, advice: [...blame.advice, this.noneFits(blame.pin)] };
      const advice = [...blame.advice.map((line) => line.replaceAll(blame.pin, pin)), ...(pin === blame.pin ? [] : [NARROWED])];
      const newest = this.versions.has(name) && this.requirements?.installable(name).findLast((version) => meets(parse(version), requirement(pin)));
      return { ...blame, pin, advice: [...advice, ...(newest ? this.alsoMoves(name, newest) : [])] };
    }

    noneFits(pin) {
      const { name } = requirement(pin);
      const leaving = (isWanted) => this.grids.filter((grid) => isWanted(reproPairs.withinWorkingRegions(pin, this.versions, [grid])));
      const alone = leaving((rest) => rest === null);
      const barring = alone.length > 0 ? alone : leaving((rest) => rest !== pin);
      const yours = barring.map(({ packages }) => packages.find((other) => other !== name)).map((other) => `${other} ${this.versions.get(other)}`).sort().join(" or ");
      return `Each release that ${pin} admits cannot be installed or fails beside your ${yours}, which has to move too. repro check --to '${pin}' looks for a set that goes together.`;
    }

    alsoMoves(name, version) {
      const moved = this.requirements?.movedWith(this.versions, name, version) ?? [];
      return moved.length > 0 ? [`Installing ${name} ${version} would also move ${moved.join(", ")}.`] : [];
    }

    fitting(remedy) {
      const pin = remedy.package && /^\S+$/.test(remedy.requirement) ? this.pin(remedy.requirement) : remedy.requirement;
      if (pin === remedy.requirement) return remedy;
      if (!pin) return { ...remedy, requirement: "", version: null, basis: [this.noneFits(remedy.requirement)] };
      const installsTheSame = !remedy.version || meets(parse(remedy.version), requirement(pin));
      return { ...remedy, requirement: pin, basis: [...(installsTheSame ? remedy.basis : []), NARROWED] };
    }

    withMoves(remedy) {
      const { package: name, version, requirement: pin } = remedy;
      const isKnown = name && version && /^\S+$/.test(pin) && meets(parse(version), requirement(pin));
      return isKnown ? { ...remedy, basis: [...remedy.basis, ...this.alsoMoves(name, version)] } : remedy;
    }

    besideYours(remedy) {
      const [name, stated] = [remedy.package, this.versions.get(remedy.package)];
      const wanted = remedy.requirement.split(" ").find((text) => text.startsWith(name) && requirement(text).name === name);
      if (!parse(stated) || !remedy.version || !wanted) return remedy;
      if (meets(parse(stated), requirement(wanted))) {
        return { ...remedy, basis: [...remedy.basis, `Your ${name} ${stated} meets this already, so your error may have another cause.`] };
      }
      if (compare(parse(stated), parse(remedy.version)) <= 0) return remedy;
      const basis = [...remedy.basis.filter((line) => !line.startsWith("That is a downgrade")), `That is a downgrade from your ${name} ${stated}.`];
      return { ...remedy, kind: "downgrade", label: remedy.kind === "downgrade" ? remedy.label : `Downgrade ${name}`, basis };
    }
  }

  return { Adviser, isFirm };
})();
