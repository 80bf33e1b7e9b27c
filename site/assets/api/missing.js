// Errors that say that something is missing. It mirrors registry/diagnosis/missing.py.
"use strict";
(() => {
  const api = window.reproApi;
  const { or, oneOf, hedged, advised, explain, mapped, fitOf, key, leafOf, escaped, providing, unabridged } = api;
  const { canonical } = window.reproVersions;

  const suspect = (pkg, name, words, timeline) => ({ pkg, name, words, timeline, fits: mapped(timeline, fitOf) });

  function asSpelt(pkg, dotted, situation) {
    const [top, ...parts] = dotted.split(".");
    const within = (spelt, part) => pkg.namedKeys(part).filter((named) => named.isName && named.owner.replace(/\/$/, "") === spelt).map((named) => named.leaf);
    const module = pkg.modules.find((module) => module.toLowerCase() === top.toLowerCase()) ?? top;
    return parts.reduce((spelt, part) => `${spelt}.${situation.spelt(part, within(spelt, part))}`, module);
  }

  function impostor({ subject, name, owner, location }, text) {
    const top = api.headOf(name);
    if (subject === "module" && new RegExp(`;\\s*'?${escaped(top)}'?\\s*is\\s*not\\s*a\\s*package`, "i").test(text)) return `${top} as a single file`;
    const [place, folder] = [location.toLowerCase().replace(/\s/g, ""), location.replace(/[^/\\]+[/\\]__init__\.py$/, "")];
    const isOneFile = new RegExp(`(?:^|[/\\\\])${escaped(owner.toLowerCase())}\\.py$`).test(place);
    const isByScript = folder && new RegExp(`'${escaped(folder)}\\w+\\.py', line`).test(text);
    const isMisplaced = place === "unknownlocation" || (!place.includes("-packages") && (isOneFile || isByScript));
    return isMisplaced && !owner.includes(".") ? `${owner} at ${location}` : "";
  }

  function missingName(complaint, situation) {
    const pasted = [unabridged(complaint.owner), complaint.name].filter(Boolean).join(".");
    const pkg = providing(pasted);
    if (!pkg || !pasted.includes(".")) return [];
    const found = impostor(complaint, situation.text);
    if (found) {
      situation.notes.push(`Python found ${found}, which is not how ${pkg.name} installs it. A file or folder of that name may hide the package, or its installation may be broken.`);
      return [];
    }
    const [dotted, isModule] = [asSpelt(pkg, pasted, situation), complaint.subject === "module"];
    const words = isModule ? `the module ${dotted}` : api.parentOf(dotted).includes(".") ? dotted : leafOf(dotted);
    const blames = explain(suspect(pkg, dotted, words, (isModule ? api.moduleTimeline : api.nameTimeline)(pkg, dotted)), situation);
    if (blames.length && situation.lastFrame?.function === "<module>" && situation.endsIn(pkg)) {
      situation.notes.push(
        `${pkg.name} asks itself for ${words}, so files of different releases may be mixed, or a running program still holds the old ones. Restart it, or install ${pkg.name} again.`,
      );
      return [];
    }
    return blames.map((blame) => advised(blame, situation, dotted));
  }

  function missingAttribute(complaint, situation) {
    const [owner, member] = [unabridged(complaint.owner), complaint.name];
    const pkg = providing(owner);
    if (pkg && api.steps(api.moduleTimeline(pkg, asSpelt(pkg, owner, situation))).some((step) => step.key)) return missingName(complaint, situation);
    const hook = api.hookBefore(situation.text, complaint.position);
    if (hook && !providing(hook)) return [];
    const classes = api.definitionsNamed(situation, owner, "class");
    if (!classes.length) return oneOf(api.likelyBases(situation, owner, member).map((base) => memberOf(base, member, situation, owner)));
    return api.amongNamesakes(or(classes.filter((candidate) => candidate.pkg.modules.includes(hook)), classes), situation, member, (candidate) => {
      const own = memberOf(candidate, member, situation);
      return own.length ? own : oneOf(api.foreignBases(candidate).map((base) => memberOf(base, member, situation)));
    });
  }

  function memberOf(owner, pasted, situation, subclass) {
    const { pkg } = owner;
    const member = api.memberSpelt(situation, pkg, pasted);
    const timeline = api.memberTimeline(pkg, owner.timeline, member);
    for (const [version, step] of beforeTheClass(owner, member, timeline)) timeline.set(version, step);
    const isUnstated = !situation.stated(pkg).length;
    return explain(suspect(pkg, `${owner.name}.${member}`, `${leafOf(owner.name)}.${member}`, timeline), situation).flatMap((blame) => {
      const { at, before } = blame.change;
      const isNewOnInstances = blame.too_new && timeline.get(at).kind === "attribute";
      const defined = !blame.too_new && timeline.get(before).key;
      if (!subclass && defined && defined.holder.leaf.endsWith("Mixin") && pkg.surface(at).at(defined)) return [];
      if (situation.endsIn(pkg) || (subclass && blame.too_new && isUnstated)) return isNewOnInstances ? [forSubclass(blame, pkg, subclass ?? "The object", timeline)] : [];
      if (!isNewOnInstances || situation.frames.length || !isUnstated) return [advised(hedged(blame, !subclass), situation)];
      const upgrade = advised(hedged(blame), situation);
      return [{ ...upgrade, advice: [...upgrade.advice, "If it is not, the object was probably made by code, or saved by a release, from before then."] }];
    });
  }

  function forSubclass(blame, pkg, subclass, timeline) {
    const pin = api.pinFor(pkg, mapped(timeline, (step) => (fitOf(step) === "works" ? "fails" : "works")), blame.change.before);
    const advice = [`${subclass} lacks it, so it was probably written or saved for an older release: update it, or hold ${pin}.`];
    return { ...blame, too_new: false, pin, advice, certain: false };
  }

  function beforeTheClass({ pkg, timeline: owner }, member, timeline) {
    const [first, defined] = [...owner].find(([, step]) => step.key) ?? [];
    if (!first || first === pkg.versions[0] || timeline.get(first).presence === "present") return [];
    for (const [base] of pkg.surface(first).lineage(defined.key).classes.slice(1)) {
      const earlier = [...api.nameTimeline(pkg, `${base.dotted}.${member}`)].slice(0, pkg.versions.indexOf(first)).filter(([, step]) => step.key);
      if (earlier.length) return earlier;
    }
    return [];
  }

  function missingEntry({ subject, name: pasted, owner, position }, situation) {
    const [name, { lastFrame, text }] = [pasted.toLowerCase(), situation];
    const ofKind = { extra: [canonical(name), "extra"], command: [name.replace(/\.exe$/, ""), "command"] };
    const [leaf, noun] = ofKind[subject] ?? [name, "model type"];
    if (subject === "key" && lastFrame && !lastFrame.file.includes("configuration_auto")) return [];
    if (subject === "command" && /^no such/i.test(text.slice(position)) && lastFrame && !text.includes("subprocess")) return [];
    const accounts = (subject === "extra" ? api.packages.filter((pkg) => pkg.name === canonical(owner)) : api.packagesFor(leaf)).map((pkg) => {
      const entry = pkg.namedKeys(leaf).find((named) => named.owner === `!${noun.replace(" ", "-")}`);
      const blames = entry ? explain(suspect(pkg, entry.leaf, `the ${noun} ${name}`, api.keyTimeline(pkg, entry)), situation) : [];
      return blames.map((blame) => advised(blame, situation.at([])));
    });
    const isGuess = (subject === "key" && !lastFrame) || (subject === "command" && !situation.versions.size);
    return oneOf(accounts).map((blame) => hedged(blame, !isGuess));
  }

  function takenModelType(complaint, situation) {
    const [pkg, name] = [api.packageNamed("transformers"), complaint.name.toLowerCase()];
    if (!pkg) return [];
    const fits = mapped(api.keyTimeline(pkg, key(name, "!model-type")), (step) => (step.key ? "fails" : "works"));
    const blames = explain({ pkg, name, words: `the model type ${name}`, fits, broke: `added the model type ${name}` }, situation);
    return blames.filter((blame) => !blame.too_new).map((blame) => ({ ...blame, advice: [`Upgrade the code that registers its own ${name}, or hold ${blame.pin}.`] }));
  }

  Object.assign(api, { missingName, missingAttribute, missingEntry, takenModelType });
})();
