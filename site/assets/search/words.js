// Typos and ranking, by MiniSearch. It mirrors terms.py, spelling.py and words.py in registry/lookup/, which say why.
"use strict";
window.reproWords = (() => {
  const { clues: cases, vocabulary, ranking } = reproData;
  const { shares } = ranking;
  const FIELDS = Object.keys(ranking.boost);
  const ENDING = /(?<=[a-z]{3})(?:ations?|ing|e[ds]?|(?<!s)s)$/;
  const [LONGEST_WORD, MOST_WORDS_MENDED, WINDOW_TERMS, TITLE_TERMS] = [60, 40, 50, 3];
  const [SHORTEST_TYPO, SHORTEST_BEGINNING, SHORTEST_WITH_TWO_TYPOS] = [4, 3, 8];

  const stopWords = new Set(reproData.stop_words);
  const synonyms = new Map(Object.entries(reproData.synonyms));
  const usualWord = (word) => synonyms.get(word) ?? word;
  const wordsOf = (text) => text.toLowerCase().match(/[0-9]+\.[0-9]+|[a-z0-9_]+/g) ?? [];

  function termsOf(text) {
    return wordsOf(text).map(usualWord).flatMap((word) => {
      const parts = (word.length <= LONGEST_WORD && word.match(/[a-z]{2,}/g)) || [];
      const stems = parts.filter((part) => !stopWords.has(part)).map((part) => usualWord(part).replace(ENDING, "").replace(/iz$/, "is"));
      return word.includes(".") || (parts.length && parts[0] !== word) ? [word, ...stems] : stems;
    });
  }

  const counts = new Map();
  for (const { title, names, body } of cases) {
    for (const term of new Set([...title, ...names, ...body])) counts.set(term, (counts.get(term) ?? 0) + 1);
  }

  const asTerms = { tokenize: (text) => (text ? text.split(",") : []), processTerm: (term) => term };
  const ranked = new MiniSearch({ fields: FIELDS, ...asTerms, searchOptions: { boost: ranking.boost, bm25: ranking.bm25 } });
  ranked.addAll(cases.map((clues, id) => ({ ...clues, id })));
  const spellings = new MiniSearch({ fields: ["vocabulary"], ...asTerms });
  spellings.add({ id: 0, vocabulary });

  // Those that one slip gives, and those that two give.
  function nearWords(word) {
    if (word.length < SHORTEST_TYPO || word.length > LONGEST_WORD) return [[], []];
    const [one, two] = [1, 2].map((fuzzy) => new Set(spellings.search(word, { fuzzy })[0]?.terms));
    const [digits, letters] = [(text) => text.replace(/\D/g, ""), (text) => [...text].sort().join("")];
    const near = vocabulary.filter((other) => two.has(other) && other !== word && other[0] === word[0] && digits(other) === digits(word));
    return [near.filter((other) => one.has(other) || letters(other) === letters(word)), word.length >= SHORTEST_WITH_TWO_TYPOS ? near : []];
  }

  function meaning(word, isLast) {
    const [term] = termsOf(word);
    if (!term || counts.has(term) || word.includes(".")) return word;
    const [likely, lessLikely] = nearWords(word);
    const completed = isLast && word.length >= SHORTEST_BEGINNING ? vocabulary.find((other) => other.startsWith(word)) : null;
    return likely[0] ?? completed ?? lessLikely[0] ?? word;
  }

  const mended = (words) => (words.length > MOST_WORDS_MENDED ? words : words.map((word, place) => meaning(word, place === words.length - 1)));

  function share(terms, credit) {
    let [total, found] = [0, 0];
    for (const term of terms) {
      const weight = Math.log(1 + cases.length / (counts.get(term) ?? 1)) * (counts.has(term) ? 1 : shares.unknown);
      total += weight;
      found += weight * credit(term);
    }
    return total ? found / total : 0;
  }

  function nearTheBest(items, value, ratio) {
    const best = Math.max(0, ...items.map(value));
    return items.filter((item) => value(item) > 0 && value(item) >= best * ratio);
  }

  class Words {
    constructor(terms) {
      this.all = new Set(terms);
      this.query = [...this.all].filter((term) => counts.has(term) || /^[a-z]+$/.test(term)).sort();
      this.asked = this.query.filter((term) => !term.includes("."));
      this.versions = [...this.all].filter((term) => term.includes("."));
      this.windows = [];
      for (let start = 0; start < terms.length; start += WINDOW_TERMS / 2) this.windows.push(new Set(terms.slice(start, start + WINDOW_TERMS)));
    }

    scores() {
      const found = ranked.search(this.query.filter((term) => counts.has(term)).join());
      const scored = found.map(({ id, score, match }) => ({ clues: cases[id], score, share: this.shareOfText(cases[id], new Map(Object.entries(match))) }));
      return nearTheBest(nearTheBest(scored, (hit) => hit.share, shares.near_best), (hit) => hit.score, shares.score);
    }

    titleCoverage({ title }) {
      const together = this.windows.reduce((best, close) => Math.max(best, share(title, (term) => close.has(term))), 0);
      return (together + share(title, (term) => this.all.has(term))) / 2;
    }

    shareOfText(clues, fieldsByTerm) {
      if (this.asked.length === 1 && !this.versions.every((term) => fieldsByTerm.has(term))) return 0;
      const had = share(this.asked, (term) => (fieldsByTerm.get(term)?.some((field) => field !== "body") ? 1 : shares.in_body * fieldsByTerm.has(term)));
      const coverage = clues.title.filter((term) => this.all.has(term)).length >= TITLE_TERMS ? this.titleCoverage(clues) : 0;
      return Math.max(had >= shares.query ? had : 0, coverage >= shares.title ? coverage : 0);
    }
  }

  return { MOST_WORDS_MENDED, Words, wordsOf, termsOf, usualWord, nearWords, mended, isStopWord: (word) => stopWords.has(word) };
})();
