// The cards of the search's tree, and the heading of each round.
import { count, element, lastLine } from "./dom.js";
import { isFaulty, isRejected, isScored } from "./step.js";

function gist(node) {
  if (node.error !== null) return `✗ ${node.error.match(/^\w*(?:Error|Exception)\b.*/m)?.[0] ?? lastLine(node.error)}`;
  if (node.refusal !== null) return `No answer: ${node.refusal}`;
  if (!node.is_proposal) return lastLine(node.step);
  return `→ ${node.figures.length ? "a chart" : (node.answer ?? lastLine(node.observation))}`;
}

export function stepCard(node, isWinning) {
  const trust = isScored(node) ? `trust ${Math.exp(node.trust).toFixed(2)}` : "";
  const fate = { merged: `same as #${node.merged_into}`, kept: isRejected(node) ? "kept, but rejected" : "kept" }[node.fate] ?? node.fate;
  const top = element("span", "top", element("span", "", `#${node.id} ${fate}`), element("span", "", trust));
  const button = element("button", `node ${node.fate}`, top);
  if (node.fate !== "merged") {
    const below = node.objections.length ? `check: ${node.objections[0].check}` : lastLine(node.step);
    button.append(element("span", "gist", gist(node)));
    if (below !== gist(node)) button.append(element("span", "source", below));
  }
  button.classList.toggle("winning", isWinning);
  button.classList.toggle("faulty", isFaulty(node));
  Object.assign(button, { type: "button", tabIndex: -1, id: `node-${node.id}` });
  button.setAttribute("aria-pressed", "false");
  return button;
}

export function roundHeading(round) {
  const isCheck = round.width === 0 && round.uncertainty !== null;
  const width = round.width === null ? "not ranked" : isCheck ? "cross-check" : `width ${round.width}`;
  const heading = element("header", "", element("h3", "", `Round ${round.round}`));
  heading.append(element("div", "quiet", `${count(round.samples, "sample")}, ${width}`));
  if (round.uncertainty !== null) {
    const level = element("div", "");
    level.style.width = `${100 * round.uncertainty}%`;
    heading.append(element("div", "quiet", `uncertainty ${round.uncertainty.toFixed(2)}`), element("div", "gauge", level));
  }
  return heading;
}
