// From the releases in which an error can happen to the changes that explain it, and what to do.
// It mirrors situation.py, fits.py, explanations.py and advice.py in registry/diagnosis/.
"use strict";
(() => {
  const api = window.reproApi;
  const { mapped, change, key, isLower, isUpper } = api;
  const { fitsPython } = window.reproVersions;
  const [FRAMES_USED, IMPORTERS_NAMED] = [3, 3];

  class Situation {
    constructor(known) {
      Object.assign(this, { frames: [] }, known);
      this.lastFrame = this.frames.at(-1);
    }

    at(frames) {
      return new Situation({ ...this, frames });
    }

    spelt(pasted, known) {
      const hasLostCase = !/[a-z]{2}\s+[a-z]{2}/.test(this.text) || ((isLower(pasted) || isUpper(pasted)) && !this.text.includes("Error"));
      return (hasLostCase && !known.includes(pasted) && known.filter((name) => name.toLowerCase() === pasted.toLowerCase()).sort()[0]) || pasted;
    }

    endsIn(pkg) {
      return pkg.modules.includes(this.lastFrame?.top);
    }

    stated(pkg) {
      return this.versions.has(pkg.name) ? pkg.around(this.versions.get(pkg.name)) : [];
    }

    plausible(pkg) {
      const pythons = pkg.timeline(key("python", "!python"));
      let found = pkg.versions.filter((version) => !this.python || !pythons.has(version) || runs(pythons.get(version).text, this.python));
      for (const frame of this.frames.filter(({ top }) => pkg.modules.includes(top)).slice(-FRAMES_USED)) {
        const functions = (/^\w+$/.test(frame.function) ? pkg.keys(frame.function) : []).filter((named) => named.isName && named.module === frame.module);
        const keys = or(functions, [api.moduleKey(frame.module)]);
        found = or(found.filter((version) => keys.some((named) => pkg.timeline(named).has(version))), found);
      }
      return found;
    }
  }

  function runs(required, python) {
    const clauses = required.replaceAll(" ", "").split(",").filter(Boolean);
    const series = python.split(".").slice(0, 2).join(".");
    return clauses.some((clause) => !/^[<>=!~]=?=?\d/.test(clause)) || fitsPython(clauses, series);
  }

  // The first list that is not empty.
  const or = (...lists) => lists.find((list) => list.length) ?? [];
  const overlap = (one, other) => one.some((item) => other.includes(item));
  const mayWork = (fit) => fit === "works" || fit === "perhaps";
  const fitOf = (step) => (api.isMissing(step) ? (step.ownerless ? "otherwise" : "fails") : ({ present: "works", hinted: "perhaps" }[step.presence] ?? "unknown"));
  const blame = (made, sentence, too_new, pin, more) => ({ change: made, sentence, too_new, pin, advice: [], certain: true, ...more });
  const hedged = (found, unless) =>
    unless ? found : { ...found, certain: false, advice: found.advice.map((line) => line.replace(/^Your .* is too old for it:/, "If yours is older,")) };

  function failingStretches(fits) {
    const [versions, states] = [[...fits.keys()], [...fits.values()]];
    const letters = states.map((fit) => (mayWork(fit) ? " " : fit[0])).join("");
    return [...letters.matchAll(/\S*f\S*/g)].reverse().map(({ 0: group, index }) => {
      const again = states.findIndex((fit, place) => place >= index + group.length && fit !== "perhaps");
      return {
        versions: versions.slice(index, index + group.length),
        worked: (/^o*f/.test(group) && versions[index - 1]) || null,
        worksAgain: /fo*$/.test(group) && states[again] === "works" ? versions[again] : null,
      };
    });
  }

  function explain(suspect, situation) {
    const { pkg, fits } = suspect;
    const stated = situation.stated(pkg);
    let stretches = failingStretches(fits).filter(({ worked, worksAgain }) => worked || worksAgain);
    if (stated.length) {
      const version = situation.versions.get(pkg.name);
      if (stretches.length && stated.every((release) => fits.get(release) === "works") && pkg.covers(version)) {
        situation.notes.push(
          `By reading, ${pkg.name} ${version} does not give this error for ${suspect.words}. Check that the failing program runs in that environment, and that no file of yours hides the package.`,
        );
      }
      stretches = stretches.filter(({ versions }) => overlap(stated, versions));
    } else if (stretches.length > 1) {
      const plausible = situation.plausible(pkg);
      stretches = or(stretches.filter(({ versions }) => overlap(plausible, versions)), stretches);
    }
    const days = ({ versions, worksAgain }) => pkg.daysBetween(versions[0], worksAgain);
    stretches.sort((one, other) => !one.worked - !other.worked || days(other) - days(one));
    return stretches.flatMap((failing) => [...ends(suspect, failing)]).map((found) => hedged(found, stretches.length === 1));
  }

  function* ends(suspect, { versions, worked, worksAgain: at }) {
    const { pkg, fits, name, mended = "" } = suspect;
    const start = worked && startOf(suspect, worked, versions[0]);
    if (start) {
      const isFirm = (fits.get(worked) === "works" || name.endsWith(")")) && !pkg.refusedBetween(worked, versions[0]).length;
      yield isFirm ? blame(...start, false, pinFor(pkg, fits, worked)) : atTheLatest(suspect, ...start);
    }
    if (!at) return;
    const [isByStub, isUnread] = [suspect.timeline?.get(at)?.flags.includes("stub"), pkg.refusedBetween(versions.at(-1), at).length > 0];
    const did = mended || `${worked ? "brought back" : "added"} ${suspect.words}`;
    const sentence = `${pkg.name} ${did} in ${at}${isByStub ? ", according to its stubs" : ""}${isUnread ? " at the latest" : ""}`;
    yield blame(change(pkg, name, mended ? "changed" : "added", at, versions.at(-1), mended), sentence, true, pinFor(pkg, fits, at), { certain: !(isByStub || isUnread) });
  }

  function atTheLatest({ pkg, fits }, made, sentence) {
    const versions = [...fits.keys()];
    const declaring = versions.slice(0, versions.indexOf(made.at)).findLast((version) => fits.get(version) === "works");
    const [before, firm] = [declaring ?? made.before, mapped(fits, (fit) => (declaring && fit === "perhaps" ? "unknown" : fit))];
    return blame({ ...made, before }, `${sentence} at the latest`, false, pinFor(pkg, firm, before), { certain: false });
  }

  function startOf({ pkg, name, words, broke, timeline }, worked, at) {
    if (broke) return [change(pkg, name, "changed", at, worked, broke), `${pkg.name} ${broke} in ${at}`];
    const [old, now] = [timeline.get(worked), timeline.get(at)];
    if (now.presence === "absent") return [change(pkg, name, "removed", at, worked, "", api.movedTo(pkg, old, worked, at, name)), `${pkg.name} removed ${words} in ${at}`];
    if (now.flags.includes("hook") || now.flags.includes("compiled") || !old.key?.isMember) return null;
    return [change(pkg, name, "changed", at, worked, "no longer declared"), `${pkg.name} stopped declaring ${words} in ${at}`];
  }

  // As `avoiding` in registry/verdict/pins.py, where every release either passes or has the bug.
  function pinFor(pkg, fits, around) {
    const versions = [...fits.keys()];
    const beyond = versions.findIndex((version, place) => place >= versions.indexOf(around) && !mayWork(fits.get(version)));
    const passing = versions.slice(0, beyond < 0 ? undefined : beyond).filter((version) => mayWork(fits.get(version)));
    if (beyond > 0) versions.splice(beyond, 0, ...pkg.refusedBetween(versions[beyond - 1], versions[beyond]));
    if (!passing.length || passing.length === versions.length) return null;
    const offered = passing.findLast((version) => !pkg.releases.get(version).yanked);
    const here = versions.indexOf(offered ?? passing.at(-1));
    const below = versions.findLastIndex((version, place) => place < here && !passing.includes(version));
    const above = versions.findIndex((version, place) => place > here && !passing.includes(version));
    if (!offered || (below >= 0 && above - below === 2)) return `${pkg.name}==${versions[here]}`;
    return pkg.name + [below >= 0 && `>=${versions[below + 1]}`, above >= 0 && `<${versions[above]}`].filter(Boolean).join(",");
  }

  function oneOf(accounts) {
    const given = accounts.filter((blames) => blames.length);
    return new Set(given.map(([first]) => `${first.change.package} ${first.change.at}`)).size === 1 ? given[0] : [];
  }

  function importerOf(pkg, dotted, within) {
    const [start, end] = [`${api.leafOf(dotted)}\t!import ${within ? `${within} ` : ""}`, ` ${api.parentOf(dotted)}\t`];
    const found = [...pkg.timelinesOn("imports", (line) => line.startsWith(start) && line.includes(end))];
    const isTool = ({ owner }) => api.pattern("tool").test(owner.slice(0, owner.lastIndexOf(" ") + 1));
    const imports = found.flatMap(([imported, timeline]) => [...timeline].filter(([, fact]) => within || !(isTool(imported) || fact.flags.includes("conditional"))));
    const versions = pkg.versions.filter((version) => imports.some(([importing]) => importing === version));
    return versions.length ? { pkg, versions, whenLoaded: imports.some(([, fact]) => !fact.flags.includes("late")) } : null;
  }

  function importersOf(imported, asker, situation) {
    if (asker) {
      const pkg = api.providing(asker.module);
      return [pkg && (importerOf(pkg, imported, asker.module) ?? importerOf(pkg, imported))].filter(Boolean);
    }
    const others = api.packages.filter((pkg) => pkg !== api.providing(imported));
    api.pieces(others.flatMap((pkg) => pkg.piecesOn("imports")));
    let found = others.map((pkg) => importerOf(pkg, imported)).filter((importer) => importer && overlap(or(situation.stated(importer.pkg), importer.versions), importer.versions));
    found = or(found.filter(({ pkg }) => situation.versions.has(pkg.name)), found);
    const lastDate = ({ pkg, versions }) => pkg.releases.get(versions.at(-1)).date ?? "";
    return or(found.filter((importer) => importer.whenLoaded), found).sort((one, other) => api.order(lastDate(other), lastDate(one))).slice(0, IMPORTERS_NAMED);
  }

  function advised(found, situation, imported) {
    const [pkg, { pin }] = [api.packageNamed(found.change.package), found];
    const asker = situation.frames.findLast(({ top }) => !pkg.modules.includes(top));
    const who = asker && (asker.top || (asker.file ? `The code in ${asker.file}` : "Your code"));
    const importers = imported ? importersOf(imported, asker, situation) : [];
    if (found.too_new) {
      const yours = [pkg.name, situation.versions.get(pkg.name)].filter(Boolean).join(" ");
      const since = ({ pkg: { name, versions: read }, versions: [first] }) =>
        first === read[0] ? `${name} imports it in ${first}, its oldest release that was read.` : `${name} has imported it since ${first}, so holding ${name}<${first} avoids that import.`;
      const upgrade = `${found.certain ? `Your ${yours} is too old for it:` : "If yours is older,"} upgrade to ${pin}.`;
      return { ...found, advice: [upgrade, ...or(importers.map(since), asker ? [`${who} asks for it.`] : [])] };
    }
    const until = ({ pkg: { name, versions: read }, versions }) =>
      versions.at(-1) === read.at(-1)
        ? `${name} still imports it in ${read.at(-1)}, its newest release that was read: hold ${pin}.`
        : `${name} imported it up to ${versions.at(-1)}: upgrade ${name}, or hold ${pin}.`;
    const remedy = asker ? `${who} relies on it: ${asker.top ? `look for a newer ${asker.top}` : "update that code"}` : "Update the code that relies on it";
    const { at, moved_to } = found.change;
    return { ...found, advice: [...or(importers.map(until), [`${remedy}, or hold ${pin}.`]), ...(moved_to ? [`In ${at} its place is taken by ${moved_to}.`] : [])] };
  }

  Object.assign(api, { Situation, or, overlap, fitOf, blame, hedged, failingStretches, explain, pinFor, oneOf, advised });
})();
