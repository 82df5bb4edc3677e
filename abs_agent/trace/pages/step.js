// All that is known of one step of a search.
import { element, figure } from "./dom.js";

const FATES = {
  kept: "Kept.",
  pruned: "Pruned: it failed, or others had more trust.",
  dropped: "Dropped: a repeat or a draft, which takes no part in the vote.",
  "cross-check": "A cross-check: it was written in the other language, with no sight of the other steps.",
  open: "The search ended before this step was ranked.",
};

export const isScored = (node) => node.trust !== 0 || node.p_correct !== null;
export const isFaulty = (node) => node.error !== null || node.objections.length > 0;
export const isRejected = (node) => node.feedback !== null;

const block = (title, text, kind = "") => (text ? [element("h3", "", title), element("pre", kind, text)] : []);

function exchange(title, messages, replies) {
  if (!messages) return [];
  const parts = messages.flatMap((message) => block(message.role, message.content));
  const said = replies.flatMap((reply) => block("The reply", reply || "(empty)"));
  return [element("details", "", element("summary", "", title), ...parts, ...said)];
}

function scores(node) {
  const figures = [
    ["P, of writing it", node.log_p === null ? "not given" : Math.exp(node.log_p).toFixed(2)],
    ["E, the verdict", node.p_correct === null ? "not asked" : node.p_correct.toFixed(2)],
    ["Trust", isScored(node) ? Math.exp(node.trust).toFixed(2) : "not used"],
  ];
  return element("dl", "", ...figures.map(([name, value]) => element("div", "", element("dt", "", name), element("dd", "", value))));
}

export function describeStep(trace, node, isWinning) {
  const isRepaired = trace.nodes.some((other) => other.repairs === node.id);
  const story = [
    node.fate === "merged" ? `Merged: it means the same as step ${node.merged_into}.` : FATES[node.fate],
    isRejected(node) && (isFaulty(node) ? "It was rejected for a fault." : "The verifier rejected it."),
    isWinning && "It is on the winning path.",
    node.round > 1 && (node.repairs ?? node.parent) === null && "It is a fresh start from the question.",
    node.repairs !== null && `It was written to repair step ${node.repairs}.`,
    node.p_correct !== null && node.verifier_prompt === null && "Its verdict needed no call of its own.",
    node.reused && "The reply came from the response cache.",
  ];
  return [
    element("h2", "", `Step ${node.id}, round ${node.round}`),
    element("p", "quiet", story.filter(Boolean).join(" ")),
    scores(node),
    ...block("The step", node.step),
    ...block(node.error !== null ? "It failed" : "What it gave", node.observation || node.answer, node.error === null ? "aligned" : ""),
    ...node.figures.map((png) => figure(png, "The step's figure")),
    ...block("Rows", node.workings.join("\n")),
    ...block("Checks", node.objections.map((objection) => objection.warning).join("\n")),
    ...block("What may be amiss", node.hints.join("\n")),
    ...block("Notes", node.notes.join("\n")),
    ...block(isRepaired ? "Feedback sent for its repair" : "Why it was rejected", node.feedback),
    ...block("The approach that it was asked to take", node.approach),
    ...exchange("What was sent to write it", trace.prompts[node.prompt], [node.reply]),
    ...exchange("What was sent to judge it", trace.prompts[node.verifier_prompt], node.verifier_replies),
  ];
}
