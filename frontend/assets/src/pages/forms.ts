// The behaviours that a form can ask for with data attributes.
import { closestToTarget } from "./events";

// data-busy: the text that the submit button shows while the form is being sent.
document.addEventListener("submit", (event) => {
  const busyLabel = closestToTarget(event, "[data-busy]")?.dataset.busy;
  if (busyLabel && event.submitter) event.submitter.textContent = busyLabel;
});

// data-tick-all: a checkbox that sets the checkboxes of all the table's rows.
document.addEventListener("change", ({ target }) => {
  if (!(target instanceof HTMLInputElement) || !target.matches("[data-tick-all]")) return;
  const checkboxes = target.form?.querySelectorAll<HTMLInputElement>("tbody [type=checkbox]") ?? [];
  for (const checkbox of checkboxes) checkbox.checked = target.checked;
});

// data-resend: a form that submits itself after a second, to retry while the server is busy.
const retryForm = document.querySelector<HTMLFormElement>("[data-resend]");
if (retryForm) setTimeout(() => retryForm.submit(), 1000);
