// The complaints in a text, each in its own traceback. It mirrors registry/diagnosis/diagnose.py.
"use strict";
(() => {
  const api = window.reproApi;
  const { hedged, framesBefore, missingName, missingEntry, misfitCall } = api;
  const EXPLAINERS = {
    import: missingName,
    module: missingName,
    attribute: api.missingAttribute,
    command: missingEntry,
    extra: missingEntry,
    "model type": missingEntry,
    key: missingEntry,
    "own model type": api.takenModelType,
    keyword: misfitCall,
    count: misfitCall,
    required: misfitCall,
  };

  // Where the terminal would read more from the index.
  function unread({ subject, name, owner, position }, { text, versions }) {
    const isModule = subject === "attribute" && /^module/i.test(text.slice(position, position + 6));
    if (!(isModule || subject === "import" || (subject === "module" && name.includes(".")))) return [];
    const top = api.headOf(owner || name);
    const pkg = api.providing(top);
    if (!pkg) return reproApiIndex.standard_modules.includes(top) ? [] : [`The API history here does not cover ${top}.`];
    const version = versions.get(pkg.name);
    if (!pkg.isUnfinished && (!version || pkg.spans(version))) return [];
    return [`The API history here covers only ${pkg.name} ${api.span(pkg.versions)}${version ? `, and you have ${version}` : ""}.`];
  }

  // `stated` has the packages and the Python that the text states, if it does.
  function diagnose(pasted, stated) {
    const text = api.tidied(pasted);
    const inPaths = api.distinct([...text.matchAll(api.pattern("python_in_path", "g"))].map(([, minor]) => `3.${minor}`));
    const situation = new api.Situation({ versions: stated?.packages ?? new Map(), python: inPaths.length === 1 ? inPaths[0] : stated?.python, text, notes: [] });
    const [complaints, raised] = [api.complaintsIn(text), api.lastRaised(text)];
    let blames = complaints.flatMap((complaint) => {
      const found = EXPLAINERS[complaint.subject](complaint, situation.at(framesBefore(text, complaint.position)));
      const between = text.slice(complaint.position, raised.position);
      if (between.includes("\n") && !between.includes("above exception")) return api.isRaised(text, complaint.position) ? found.map((blame) => hedged(blame)) : [];
      return found.map((blame) => hedged(blame, !between.includes("During handling") || raised.message.includes(complaint.name)));
    });
    if (!complaints.some(({ position, subject }) => position >= raised.position && subject !== "key")) {
      const found = api.newMessage(raised, situation.at(framesBefore(text, raised.position)));
      blames = blames.some(({ certain }) => certain) ? [...blames, ...found] : [...found, ...blames];
    }
    const alike = Map.groupBy(blames, ({ change }) => [change.package, change.name, change.at].join(" "));
    const uncovered = api.distinct(complaints.flatMap((complaint) => unread(complaint, situation)));
    return { blames: [...alike.values()].map(([first]) => first), notes: api.distinct(situation.notes), uncovered };
  }

  api.diagnose = diagnose;
})();
