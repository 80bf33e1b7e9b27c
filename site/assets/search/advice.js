// What to advise someone whose versions are known. It mirrors registry/lookup/remedies.py.
"use strict";
window.reproAdvice = (() => {
  const { parse, compare, requirement, meets } = window.reproVersions;
  const NARROWED = "The pin leaves out the releases that cannot be installed or fail beside your other packages.";

  const noneFits = (name) => `No pin is offered: each release of ${name} that avoids it cannot be installed or fails beside your other packages.`;
  const isFirm = (match) => match.basis !== "words" && !match.elsewhere;

  class Adviser {
    constructor(versions = new Map(), grids = [], requirements = null) {
      Object.assign(this, { versions, grids, requirements });
    }

    pin(text) {
      return this.grids.length ? reproPairs.withinWorkingRegions(text, this.versions, this.grids) : text;
    }

    remediesFor(match) {
      const { remedies } = reproData.cases.find(({ id }) => id === match.case).advice;
      return remedies.filter((remedy) => isFirm(match) || !remedy.requirement).map((remedy) => this.withMoves(this.besideYours(this.fitting(remedy))));
    }

    forBlame(blame) {
      const pin = blame.pin && this.pin(blame.pin);
      if (pin === blame.pin) return blame;
      if (pin) return { ...blame, pin, advice: [...blame.advice.map((line) => line.replaceAll(blame.pin, pin)), NARROWED] };
      const kept = blame.advice.map((line) => line.replace(`, or hold ${blame.pin}`, "")).filter((line) => !line.includes(blame.pin));
      return { ...blame, pin, advice: [...kept, noneFits(blame.change.package)] };
    }

    fitting(remedy) {
      const pin = remedy.package && /^\S+$/.test(remedy.requirement) ? this.pin(remedy.requirement) : remedy.requirement;
      if (pin === remedy.requirement) return remedy;
      if (!pin) return { ...remedy, requirement: "", version: null, basis: [noneFits(remedy.package)] };
      const installsTheSame = !remedy.version || meets(parse(remedy.version), requirement(pin));
      return { ...remedy, requirement: pin, basis: [...(installsTheSame ? remedy.basis : []), NARROWED] };
    }

    withMoves(remedy) {
      const { package: name, version, requirement: pin } = remedy;
      const isKnown = this.requirements && name && version && /^\S+$/.test(pin) && meets(parse(version), requirement(pin));
      const moved = isKnown ? this.requirements.movedWith(this.versions, name, version) : [];
      return moved.length > 0 ? { ...remedy, basis: [...remedy.basis, `Installing ${name} ${version} would also move ${moved.join(", ")}.`] } : remedy;
    }

    besideYours(remedy) {
      const [name, stated] = [remedy.package, this.versions.get(remedy.package)];
      const wanted = remedy.requirement.split(" ").find((each) => each.startsWith(name) && requirement(each).name === name);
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
