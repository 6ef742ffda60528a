// Runs inside the panel: shows the server's HTML, and reports what the user does in it.

import morphdom from "morphdom";

import type { Form, FromPage, Page, ToPage } from "./messages";

declare function acquireVsCodeApi(): { postMessage(message: FromPage): void };

const TYPING_PAUSE = 300;
const editor = acquireVsCodeApi();
let typingPause: number | undefined;

/** `a[]` collects a list, and `a.b` is the key `b` of `a`. An empty field is null. */
function valuesOf(form: HTMLFormElement): Form {
  const values: Form = {};
  for (const field of form.querySelectorAll<HTMLInputElement>("[name]")) {
    const [name = "", key] = field.name.split(/\.(.*)/s);
    const isBox = field.type === "checkbox";
    if (name.endsWith("[]")) {
      const list = (values[name.slice(0, -2)] ??= []) as string[];
      if (isBox ? field.checked : field.value) list.push(field.value);
    } else if (key === undefined) {
      values[name] = isBox ? field.checked : field.value || null;
    } else {
      const table = (values[name] ??= {}) as Form;
      if (!field.hasAttribute("data-if-changed")) table[key] = field.value || null;
    }
  }
  return values;
}

/** In place, so that the focus, the scroll position and what is unfolded stay. */
function show({ style, body }: Page): void {
  const [sheet, main] = [document.getElementById("style"), document.querySelector("main")];
  if (!sheet || !main) return;
  if (sheet.textContent !== style) sheet.textContent = style;
  morphdom(main, `<main>${body}</main>`, {
    onBeforeElUpdated(old, fresh) {
      if (old instanceof HTMLDetailsElement) fresh.toggleAttribute("open", old.open);
      const isBeingTyped = old === document.activeElement && old.hasAttribute("data-typing");
      return !(isBeingTyped || old.hasAttribute("data-live"));
    },
  });
}

window.addEventListener("message", ({ data: { page, progress } }: MessageEvent<ToPage>) => {
  if (page) show(page);
  const [bar, text] = document.querySelectorAll("[data-live]");
  if (progress && bar && text) {
    text.textContent = progress.message;
    if (progress.percentage) bar.setAttribute("value", String(progress.percentage / 100));
    else bar.removeAttribute("value");
  }
});

function amend({ form }: HTMLInputElement): void {
  clearTimeout(typingPause);
  if (form?.reportValidity()) editor.postMessage({ amend: valuesOf(form) });
}

// Nothing starts until the server has said what it would cost. Half a name is added to no list.
document.addEventListener("input", ({ target }) => {
  const field = target as HTMLInputElement;
  field.setAttribute("data-typing", "");
  field.form?.querySelector(".primary")?.setAttribute("disabled", "");
  clearTimeout(typingPause);
  if (!field.name.endsWith("[]") || !field.value) typingPause = setTimeout(amend, TYPING_PAUSE, field);
});

document.addEventListener("change", ({ target }) => {
  const field = target as HTMLInputElement;
  field.removeAttribute("data-typing");
  field.removeAttribute("data-if-changed");
  amend(field);
});

document.addEventListener("submit", (event) => {
  event.preventDefault();
});

document.addEventListener("click", ({ target }) => {
  const button = (target as Element).closest("button");
  if (!button || button.form?.reportValidity() === false) return;
  const values = button.form ? valuesOf(button.form) : {};
  const read = (name: string) => JSON.parse(button.dataset[name] ?? "{}") as Form;
  const { command, show } = button.dataset;
  if (command ?? show) window.scrollTo(0, 0); // where the progress and the verdict are
  if (command) editor.postMessage({ amend: values, run: { command, arguments: { ...values, ...read("arguments") } } });
  else editor.postMessage(show ? { show: read("show") } : { amend: { ...values, ...read("amend") } });
});

editor.postMessage({});
