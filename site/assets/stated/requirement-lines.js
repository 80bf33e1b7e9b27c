// One line of a requirements file or of `pip freeze`.
"use strict";
((stated) => {
  const { INCLUDE, LOCATION, NAME_IN_LOCATION, OPTION, PIP_SAYS } = stated.constants.requirement_lines;

  const withoutComment = (line) => line.replace(/(^|\s)#.*|(^|\s)--(hash|config-settings)[= ]\S+|\s*\\$/g, "").trim();
  const exactVersion = ({ clauses }) => clauses.find((clause) => clause.startsWith("==") && !clause.endsWith("*"))?.replace(/^=+/, "");

  // `2.2.0` and `torch-2.3.1` are valid names, but nobody means them as such.
  function parsed(text) {
    const requirement = stated.requirementOf(text);
    return requirement?.clauses.length === 0 && /(^|-)v?\d+\.\d/.test(requirement.name) ? null : requirement;
  }

  // For a place where nothing but a line of a requirements file may stand.
  function takeLine(found, whole, line) {
    const text = withoutComment(whole);
    if (!text || takeInclude(found, text, line) || takeOptionOrLocation(found, text, line)) return;
    const requirement = parsed(text);
    if (requirement) takeRequirement(found, requirement, text, line);
    else noteNotUnderstood(found, text, line);
  }

  function noteNotUnderstood(found, text, line) {
    const name = /^["']?([A-Za-z][\w.-]*?)(?:\[.*\])?(?:\s*[=<>~^@!]|\s*:(?!\/)|[\s-]+v?\d)/.exec(text)?.[1];
    const doubtful = /[\d/=]/.test(text) && !PIP_SAYS.some((start) => text.startsWith(start));
    found.cannotRead(text, { line, name, doubtful, unread: name && /\$\{?\w|\{\{/.test(text) ? "reference" : "line" });
  }

  const noteOtherFile = (found, text, line) => found.cannotRead(text, { reason: "that file cannot be read", line, unread: "reference" });

  function takeInclude(found, text, line) {
    const included = INCLUDE.full(text);
    if (included) noteOtherFile(found, text, line);
    return included;
  }

  function takeRequirement(found, requirement, text, line) {
    const { name, url, marker, clauses } = requirement;
    const version = exactVersion(requirement);
    if (marker && !marker(found.markerPython)) found.isElsewhere(text, name, line);
    else if (url) found.isUnreleased(text, name, line);
    else if (name.toLowerCase() === "python") found.statePython(version ?? "");
    else if (version) found.pin(name, version, text, line);
    else found.leaveOut(text, { reason: "names no exact version", line, name, clauses });
  }

  // `name` is the package that a comment above it named.
  function takeOptionOrLocation(found, text, line, name) {
    if (OPTION.match(text)) found.leaveOut(text, { reason: "an installer option", line, doubtful: false });
    else if (LOCATION.match(text)) found.isUnreleased(text, NAME_IN_LOCATION.search(text)?.slice(1).find(Boolean) ?? name, line);
    else return false;
    return true;
  }

  Object.assign(stated, { withoutComment, parsed, takeLine, noteNotUnderstood, noteOtherFile, takeInclude, takeRequirement, takeOptionOrLocation });
})(window.reproStated);
