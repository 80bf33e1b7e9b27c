// A few words that name something which a release removed. It mirrors registry/diagnosis/mentions.py.
"use strict";
(() => {
  const api = window.reproApi;
  const [MOST_WORDS, MOST_NAMES, MOST_GUESSES] = [12, 2, 3];
  const IDENTIFIER = /[a-z]_[a-z]|[a-z][A-Z]|[A-Z]{2}[a-z]{2}|[a-z]\.[A-Za-z]/;

  function placesOf(name, source, situation) {
    if (source || name.includes(".")) return [[source, name].filter(Boolean).join(".")];
    const found = ["class", "function"].flatMap((kind) => api.definitionsNamed(situation, name, kind));
    const tops = found.map((definition) => [definition.pkg, `${api.headOf(definition.name)}.${name}`]);
    const offered = tops.filter((top) => api.steps(api.nameTimeline(...top)).some(({ key }) => key));
    return api.or(offered.map(([, top]) => top), found.map((definition) => definition.name));
  }

  function accounts(name, source, isImport, situation) {
    const complaint = (subject, leaf, owner) => ({ subject, name: leaf, owner, takes: null, position: 0, location: "" });
    const places = placesOf(name, source, situation);
    if (places.length || isImport) return places.flatMap((place) => api.missingName(complaint("import", api.leafOf(place), api.parentOf(place)), situation));
    return api.classesWithField(name).flatMap((holder) => api.misfitCall(complaint("keyword", name, `${holder}.__init__`), situation));
  }

  function guessedFromNames(gist, versions) {
    const text = api.tidied(gist);
    const words = text.match(/\w+(?:\.\w+)*/g) ?? [];
    if (words.length > MOST_WORDS || !["", "ImportError"].includes(api.lastRaised(text).exception) || api.complaintsIn(text).length) return [];
    const isImport = /import/i.test(text);
    const source = (isImport && /\bfrom '?(\w+(?:\.\w+)*)/.exec(text)?.[1]) || "";
    const names = api.distinct(words).filter((word) => IDENTIFIER.test(word) && ![source, "ImportError"].includes(word));
    const named = words.filter((word) => !word.includes(".")).flatMap((word) => api.providing(word)?.name ?? []);
    const situation = new api.Situation({ versions, text, notes: [] });
    const found = names.filter((name) => name.includes(".") || !api.providing(name)).slice(0, MOST_NAMES).flatMap((name) => accounts(name, source, isImport, situation));
    const telling = found.filter(({ too_new, change }) => (isImport || !too_new) && (!named.length || named.includes(change.package)));
    const guesses = [...Map.groupBy(telling, ({ change }) => `${change.package} ${change.at}`).values()].map(([first]) => api.hedged(first));
    return guesses.length <= MOST_GUESSES ? guesses.sort((one, other) => one.too_new - other.too_new) : [];
  }

  api.guessedFromNames = guessedFromNames;
})();
