// A question of the suite's: its picture, and buttons or a field for the answer.

import { field, find, make, part } from "./common.js";

/** @typedef {{choices: string[], unit: string | null, has_picture: boolean, complaint: string | null}} Question */

const form = find("typed", HTMLFormElement);
let shownId = 0;
/** @type {(text: string) => void} */
let send = () => {};

/**
 * @param {number} id The prompt's. What is being typed stays until another prompt comes.
 * @param {Question | null} question
 * @param {(text: string) => void} answer
 */
export function showQuestion(id, question, answer) {
  send = answer;
  part("question").hidden = !question;
  if (!question || id === shownId) return;
  shownId = id;

  const picture = find("picture", HTMLImageElement);
  picture.hidden = !question.has_picture;
  if (question.has_picture) picture.src = `/api/picture?prompt=${id}`;
  part("complaint").hidden = !question.complaint;
  part("complaint").textContent = `That will not do: ${question.complaint}.`;

  const buttons = question.choices.map((choice) => {
    const button = make("button", "main", choice);
    // The second half of a double click was meant for the question before.
    button.addEventListener("click", (event) => event.detail < 2 && send(choice));
    return button;
  });
  part("choices").replaceChildren(...buttons);
  form.hidden = buttons.length > 0;
  part("typed-unit").textContent = question.unit;
  const input = find("typed-text", HTMLInputElement);
  input.inputMode = question.unit === null ? "text" : "decimal";
  if (!question.complaint) input.value = "";
  input.focus();
  input.select();
}

form.addEventListener("submit", (event) => {
  event.preventDefault();
  send(field(form, "text").value);
});
