// Errors that say that a call does not fit its function. It mirrors registry/diagnosis/calls.py.
"use strict";
(() => {
  const api = window.reproApi;
  const { oneOf, hedged, advised, explain, mapped, steps, leafOf, isParticular, definitionsNamed, distinct } = api;
  const MOST_CANDIDATES = 12;

  // The first of these attempts that finds anything.
  const firstOf = (...attempts) => attempts.reduce((found, attempt) => (found.length ? found : attempt()), []);
  const captured = (text, pattern) => [...text.matchAll(pattern)].map(([, word]) => word);

  function misfitCall(complaint, situation) {
    if (complaint.owner.includes("<")) return [];
    const [owner, method] = [complaint.owner.split(".").at(-2), situation.spelt(leafOf(complaint.owner), ["__init__"])];
    if (!owner) return withoutClass(method, complaint, situation);
    const classes = definitionsNamed(situation, owner, "class");
    if (!classes.length) return oneOf(api.likelyBases(situation, owner, method).map((base) => ofSubclass(base, method, complaint, situation, owner)));
    const asked = [method, complaint.name].find(isParticular) ?? method;
    return api.amongNamesakes(classes, situation, asked, (namesake) => ofClass(namesake, method, complaint, situation));
  }

  function ofClass(owner, method, complaint, situation) {
    const suspect = suspectOf(methodOf(owner, method, situation), complaint, situation);
    const [own, bases] = [explain(suspect, situation), api.foreignBases(owner)];
    const withAdvice = (blames) => blames.map((blame) => advised(blame, situation));
    if (method !== "__init__") {
      const passing = steps(suspect.fits).includes("fails") ? oneOf(bases.map((base) => beganToPass(base, method, complaint, situation, suspect))) : [];
      return [...passing, ...withAdvice(own.filter((blame) => !passing.length || blame.too_new))];
    }
    const isDataclass = steps(owner.timeline).some(({ fact }) => fact && fact.parameters !== null);
    return firstOf(
      () => withAdvice(own),
      () => withAdvice(oneOf((isDataclass ? bases : []).map((base) => explain(suspectOf(base, complaint, situation), situation)))),
      () => leftByLoader(owner, complaint, situation),
    );
  }

  function ofSubclass(base, method, complaint, situation, name) {
    const found = method === "__init__" ? leftByLoader(base, complaint, situation) : beganToPass(base, method, complaint, situation, `${name}.${method}`);
    return found.map((blame) => hedged(blame, situation.endsIn(base.pkg)));
  }

  function beganToPass(base, method, complaint, situation, override) {
    const suspect = suspectOf(methodOf(base, method, situation), complaint, situation, false);
    const fits = mapped(suspect.fits, (fit) => ({ works: "fails", fails: "works" })[fit] ?? "unknown");
    const [called, { name }] = [`${leafOf(base.name)}.${method}`, complaint];
    const broke = {
      keyword: `began to pass ${name} to ${called}`,
      count: `began to call ${called} with ${name} positional arguments`,
      required: `stopped passing ${name} to ${called}`,
    }[complaint.subject];
    const blames = explain({ ...suspect, fits, broke }, situation).filter((blame) => !blame.too_new);
    return blames.map((blame) => ({ ...blame, advice: [`${forOverride(override, situation)} hold ${blame.pin}.`] }));
  }

  function forOverride(override, situation) {
    if (typeof override === "string") return `${override} overrides it: give it the new parameters, or`;
    const { pkg, fits } = override;
    const [method, stated] = [api.partition(api.partition(override.name, ".")[1], "(")[0], situation.stated(pkg)];
    const failing = api.failingStretches(fits).find(({ versions }) => !stated.length || api.overlap(stated, versions));
    const last = failing?.versions.findLast((version) => fits.get(version) === "fails");
    if (!last || last === pkg.versions.at(-1)) return `${pkg.name}'s ${method} overrides it, and no later release of ${pkg.name} is known to fit:`;
    return `${pkg.name}'s ${method} overrode it in that form up to ${last}: upgrade ${pkg.name}, or`;
  }

  function leftByLoader(model, complaint, situation) {
    const { frames } = situation;
    if (complaint.subject !== "keyword" || (frames.length && !frames.some((frame) => frame.function === "from_pretrained"))) return [];
    const loader = methodOf(model, "from_pretrained", situation);
    const timeline = mapped(api.keywordTimeline(loader.pkg, loader.timeline, complaint.name), (step) => (step.presence === "hinted" ? api.ABSENT : step));
    return explain(keywordSuspect(loader, complaint.name, timeline), situation).map((blame) => hedged(advised(blame, situation), frames.length));
  }

  function withoutClass(method, complaint, situation) {
    const [isConstructor, source] = [method === "__init__", situation.lastFrame?.source ?? ""];
    const functions = isConstructor ? [] : definitionsNamed(situation, method, "function");
    const isTelling = isParticular(method) || isParticular(complaint.name) || functions.some(({ name }) => source.includes(name));
    const found = isTelling ? oneOf(functions.map((candidate) => ofFunction(candidate, complaint, situation, source))) : [];
    if (found.length || Number(situation.python?.split(".")[1]) >= 10) return found;
    const ofClasses = (classes) => oneOf(classes.map((candidate) => ofClass(candidate, method, complaint, situation)));
    const called = isConstructor ? distinct(captured(source, /\b([A-Z]\w+)(?:\.from_pretrained)?\(/g)) : [];
    const classes = called.flatMap((name) => definitionsNamed(situation, name, "class"));
    if (classes.length) return ofClasses(classes);
    const bases = situation.frames.length && !isConstructor ? api.likelyBases(situation, "", method) : [];
    return firstOf(
      () => oneOf(bases.map((base) => ofSubclass(base, method, complaint, situation, "A subclass"))),
      () => (complaint.subject === "keyword" && isParticular(complaint.name) ? ofClasses(taking(method, complaint.name)).map((blame) => hedged(blame)) : []),
    );
  }

  function ofFunction(callable, complaint, situation, source) {
    const leaf = leafOf(callable.name);
    const seen = [...situation.frames.map(({ top }) => top), ...captured(source, /\b(\w+)\./g).map(api.unabridged)];
    const isOurs = api.overlap(seen, callable.pkg.modules) || api.underscores(leaf) > 1;
    const reachedFrom = new RegExp(`\\b(\\w+)\\.${api.escaped(leaf)}\\(`).exec(source)?.[1];
    if (!isOurs && reachedFrom && !callable.name.split(".").includes(reachedFrom)) return [];
    return explain(suspectOf(callable, complaint, situation), situation).map((blame) => advised(hedged(blame, isOurs), situation));
  }

  function taking(method, keyword) {
    const named = new RegExp(`[",]${api.escaped(keyword)}[=,"]`);
    const leaves = method === "__init__" ? [method, keyword] : [method];
    leaves.forEach(api.packagesFor);
    const stored = api.packages.flatMap((pkg) => leaves.flatMap((leaf) => [...pkg.named(leaf)].filter(([, facts]) => leaf === keyword || steps(facts).some((fact) => named.test(fact)))));
    const holders = distinct(stored.filter(([key]) => key.isMember).map(([key]) => key.holder.dotted));
    return holders.length <= MOST_CANDIDATES ? holders.flatMap(api.classNamed) : [];
  }

  function methodOf(owner, pasted, situation) {
    if (pasted === "__init__") return owner;
    const method = api.memberSpelt(situation, owner.pkg, pasted);
    return { pkg: owner.pkg, name: `${owner.name}.${method}`, timeline: api.memberTimeline(owner.pkg, owner.timeline, method) };
  }

  const calledAs = ({ name }) => name.split(".").slice(/^[A-Z]/.test(name.split(".").at(-2) ?? "") ? -2 : -1).join(".");

  function suspectOf(callable, complaint, situation, exactly = true) {
    const [{ pkg, name, timeline }, words] = [callable, calledAs(callable)];
    if (complaint.subject === "keyword") {
      const keyword = situation.spelt(complaint.name, api.keywordsOf(pkg, timeline));
      return keywordSuspect(callable, keyword, api.keywordTimeline(pkg, timeline, keyword));
    }
    const fits = mapped(timeline, (step, version) => (step.presence === "absent" ? "otherwise" : callFit(pkg.surface(version).signature(step), complaint, exactly)));
    const [broke, mended] =
      complaint.subject === "count"
        ? [`made ${words} take fewer positional arguments`, `let ${words} take more positional arguments`]
        : [`made ${words} require ${complaint.name}`, `stopped requiring ${complaint.name} in ${words}`];
    return { pkg, name, words, fits, broke, mended };
  }

  function callFit(signature, { name, takes }, exactly) {
    if (!signature || signature.foreignBases.length) return "unknown";
    if (!takes) return [...signature.required].some((required) => required.toLowerCase() === name.toLowerCase()) ? "fails" : "works";
    const { positional } = signature;
    if (signature.anyPositional || positional.length >= Number(name)) return "works";
    return !exactly || (positional.filter((parameter) => parameter.required).length === takes[0] && positional.length === takes[1]) ? "fails" : "otherwise";
  }

  function keywordSuspect(callable, keyword, timeline) {
    let wasNamed = false;
    const fits = mapped(timeline, (step) => {
      wasNamed ||= step.presence === "present";
      return step.presence === "hinted" && !wasNamed ? "otherwise" : api.fitOf(step);
    });
    return { pkg: callable.pkg, name: `${callable.name}(${keyword})`, words: `the keyword ${keyword} of ${calledAs(callable)}`, fits, timeline };
  }

  api.misfitCall = misfitCall;
})();
