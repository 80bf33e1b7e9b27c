// Text with a package on each line, alone or somewhere in a bug report.
"use strict";
((stated) => {
  const { LONGEST_LINE, DECORATION, TABLE_HEAD, TABLE_ROW, RULE, CONDA, CONDA_KEY, HEADING, TREE_ROW, EDITABLE_NAME } = stated.constants.listing;
  const { INSTALL, INCLUDING_OPTION, INSTALLED, PYTHON_IN_PATHS, PYTHON_STATED } = stated.constants.listing;
  const { dots, parsed, takeLabelled, takeInclude, takeOptionOrLocation } = stated;
  const PIN_IN_A_REPORT = new RegExp(String.raw`^[\w.\[\],-]+(==${stated.constants.labels.VERSION}| ?== ?\d+\.\d+\.\d| @ \w+[:+])`);

  const bare = (line) => stated.withoutComment(line.replace(DECORATION.every, ""));
  const looksListed = (text) =>
    parsed(text) ||
    /^(--?[a-z]|git\+|\.\.?(\/|$)|[\w.-]+=\d[\w.]*=|[\w./-]+::[\w.-]+==?\d)/.test(text) ||
    /^[\w.-]+ v?\d[\w.+!-]*( \S+){0,2}$/.test(text) ||
    TABLE_HEAD.full(text);

  class Listing {
    constructor(found, lines, isConda) {
      Object.assign(this, { found, isConda, bare: lines.map(bare) });
      this.isSpecFile = lines.slice(0, 3).some((line) => line.startsWith("# $ conda create"));
      this.amongVersions = stated.versionBlocks(this.bare);
      const content = this.bare.filter((text) => !RULE.full(text));
      // A list, in which every line should be a package; else a report, most of whose lines are something else.
      this.isPlain = content.filter(looksListed).length >= 0.6 * content.length;
    }

    take(line, number) {
      this.editable = EDITABLE_NAME.match(line)?.[1] ?? this.editable;
      const heading = HEADING.full(line);
      if (heading) this.heading = heading[1];
      const text = this.bare[number - 1];
      if (heading || RULE.full(text) || line.startsWith("```")) return true;
      return (
        this.takeAnswer(text, number) ||
        this.takeShown(text, number) ||
        this.takeConda(line, text, number) ||
        this.takeRow(text, number) ||
        this.takeCommand(text, number) ||
        this.takeRequirement(text, number) ||
        takeLabelled(this.found, text, number, this.amongVersions.has(number)) ||
        this.takeLooseRow(text, number)
      );
    }

    // An issue form, in which the version stands below a heading.
    takeAnswer(text, number) {
      const { heading } = this;
      this.heading = null;
      return heading && takeLabelled(this.found, `${heading}: ${text}`, number);
    }

    // `pip show`.
    takeShown(text, number) {
      const version = this.shown && /^version: (\S+)$/i.exec(text)?.[1];
      if (version) this.found.pin(this.shown, version, `${this.shown} ${version}`, number);
      this.shown = /^name: ([\w.-]+)$/i.exec(text)?.[1];
      return version || this.shown;
    }

    takeConda(line, text, number) {
      if (this.isConda && CONDA_KEY.full(text)) {
        this.inChannels = /^channels/i.test(text);
        return true;
      }
      if (this.inChannels || stated.takeCondaRow(this.found, text, number, this.isConda || /^\[conda\]/i.test(line))) return true;
      const isQuotedSpec = this.isConda && /^- (\S+::|pytorch\b(?!-)|[\w.-]+=\d)/.test(line);
      const isSpec = isQuotedSpec || (this.isSpecFile && this.isPlain && /^[\w.-]+[=<>]/.test(text));
      if (isSpec) stated.takeCondaSpec(this.found, text, number);
      return isSpec;
    }

    // `pip list`, pipdeptree, or a Markdown table.
    takeRow(text, number) {
      const [branch, head, row] = [TREE_ROW.full(text), TABLE_HEAD.full(text), this.inTable && TABLE_ROW.full(text)];
      if (branch) this.found.pin(branch[1], branch[2], text, number);
      else if (head) this.inTable = true;
      else if (row) this.pinRow(row, number);
      else if (!this.isPlain) this.inTable = false;
      return branch || head || row;
    }

    // `pip list | grep`, which has no head. In a report, a lone "since 4.42.3" is prose.
    takeLooseRow(text, number) {
      const row = TABLE_ROW.full(text);
      const nearby = this.bare.slice(Math.max(0, number - 2), number + 1).map(TABLE_ROW.full);
      const isRow = row && (this.isPlain || nearby.filter((neighbour) => neighbour && dots(neighbour[2]) > 1).length > 1);
      if (isRow) this.pinRow(row, number);
      return isRow;
    }

    pinRow([text, label, version, folder], number) {
      const name = stated.knownAs(label);
      if (name === "python") this.found.statePython(version);
      else if (folder && !/(site|dist)-packages/.test(folder)) this.found.isUnreleased(text, name, number);
      else this.found.pin(name, version, text, number);
    }

    takeCommand(text, number) {
      const installed = INSTALLED.full(text);
      if (installed) {
        for (const [word, name, version] of installed[1].matchAll(/(\S+)-(\S*)/g)) this.found.pin(name, version, word, number);
        return true;
      }
      const isDocker = text.startsWith("RUN ");
      const commands = isDocker ? text.replace(/^RUN( --\S+)*/, "").split("&&") : [text];
      const installs = commands.map((command) => INSTALL.full(command.trim())?.[1]).filter(Boolean);
      for (const words of installs) {
        for (const word of words.split(" ").map((quoted) => quoted.replace(/^['"]+|['"]+$/g, ""))) {
          if (word.startsWith("git+")) takeOptionOrLocation(this.found, word, number);
          else if (/^[\w.[\],-]+([<>~=!]=|[<>]\d)/.test(word)) stated.takeLine(this.found, word.replace(/;+$/, ""), number);
        }
        if (isDocker) for (const [option] of words.matchAll(INCLUDING_OPTION.every)) takeInclude(this.found, option, number);
      }
      return installs.length > 0;
    }

    takeRequirement(text, number) {
      if ((this.isPlain || /^-\S+[ =]\S+\.(txt|in)$/.test(text)) && takeInclude(this.found, text, number)) return true;
      if ((this.isPlain || /^(-e |git\+)/.test(text)) && takeOptionOrLocation(this.found, text, number, this.editable)) {
        this.editable = null;
        return true;
      }
      const parts = parsed(text) ? [text] : text.replace(/[,;]+$/, "").split(/(?<=\d)[,;]? (?=[A-Za-z])/);
      // In a report, a lone word is prose and `n == 2` is code.
      if (!parts.every(parsed) || ((parts.length > 1 || !this.isPlain) && !parts.every((part) => PIN_IN_A_REPORT.test(part)))) return false;
      for (const part of parts) stated.takeRequirement(this.found, parsed(part), part, number);
      return true;
    }
  }

  // Without the word that the cut runs through, which could read as another version.
  function shortened(found, line, number) {
    if (line.length <= LONGEST_LINE) return line;
    const kept = line.slice(0, Math.max(line.lastIndexOf(" ", LONGEST_LINE - 1), 0));
    if (/\w(==|-)\d+\.\d/.test(line.slice(kept.length))) {
      found.cannotRead(line.slice(0, LONGEST_LINE), { reason: "too long to read to its end", line: number, unread: "reference" });
    }
    return kept;
  }

  // Each goes onto its first line, so that the other lines keep their numbers.
  function joinDockerCommands(lines) {
    let first = null;
    lines.forEach((line, i) => {
      if (first !== null) [lines[first], lines[i]] = [`${lines[first].replace(/\\$/, "").trimEnd()} ${line}`, ""];
      else if (line.startsWith("RUN ")) first = i;
      if (!line.endsWith("\\")) first = null;
    });
  }

  stated.readListing = (found, pasted) => {
    const lines = stated.printable(pasted).replace(/[\ufeff\u200b]/g, "").split("\n").map((line, i) => shortened(found, stated.oneLine(line), i + 1));
    joinDockerCommands(lines);
    const text = lines.join("\n");
    // First, since it settles the markers of the lines above it too.
    const python = PYTHON_STATED.search(text.replace(/^python ?[<>~!].*/gim, ""));
    if (python) found.statePython(python[1] ?? python[2]);
    const listing = new Listing(found, lines, CONDA.search(text) !== null);
    const unread = [...lines.entries()].filter(([i, line]) => line && !listing.take(line, i + 1));
    for (const [i, line] of unread) {
      if (listing.isPlain) stated.noteNotUnderstood(found, bare(line), i + 1);
      else stated.noteMentions(found, line, i + 1);
    }
    const inPaths = new Set([...text.matchAll(PYTHON_IN_PATHS.every)].map(([, major, minor]) => `${major}.${minor}`));
    if (inPaths.size === 1) found.statePython(...inPaths);
  };
})(window.reproStated);
