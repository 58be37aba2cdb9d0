// The pages that upload, label and tune work without this script. It adds their keys and copy buttons.
"use strict";

// A server that refuses a large file closes the connection, and a browser may then show none of its answer.
addEventListener("change", ({ target }) => {
  if (!target.matches("input[data-limit]")) return;
  target.setCustomValidity(target.files[0]?.size > Number(target.dataset.limit) ? target.dataset.tooLarge : "");
  target.reportValidity();
});

// waitingKeys are those pressed while an answer was on its way. They count once the next row is shown.
const waitingKeys = [];
const typedBox = () => document.querySelector("#row [name=typed]");
const isBusy = () => document.querySelector("form[aria-busy]");

// press presses the control that names a key, and reports whether the key had a use. A letter starts a typed label, and is never a command.
function press(key) {
  const control = [...document.querySelectorAll("[data-key]")].find((c) => c.dataset.key === key);
  if (control) control.click();
  else if (/^\p{L}$/u.test(key) && typedBox()) type(key);
  else return false;
  return true;
}

// type does to the box for a label what a key would.
function type(key) {
  const box = typedBox();
  box.focus();
  if (key === "Enter") box.form.requestSubmit();
  else if (key === "Escape") box.blur();
  else if (key === "Backspace") box.value = [...box.value].slice(0, -1).join("");
  else if ([...key].length === 1) box.value += key;
}

addEventListener("keydown", (event) => {
  const { key, target } = event;
  if (event.ctrlKey || event.metaKey || event.altKey || event.isComposing || key === "Tab" || !document.querySelector("[data-key]") || document.querySelector(":popover-open")) return;
  if (isBusy()) {
    if (!event.repeat) waitingKeys.push(key);
    event.preventDefault();
  } else if (target.matches("input:not([type=checkbox]), textarea, select")) {
    if (key === "Escape") target.blur();
  } else if (key === "Enter" && target.matches("a, button, summary")) {
    return;
  } else if (event.repeat ? key === "Enter" : press(key)) {
    event.preventDefault();
  }
});

addEventListener("answered", () => {
  document.querySelector("#row [autofocus]")?.focus();
  // After a refusal or a fault, the keys would land on another row than they were meant for.
  if (document.querySelector("[role=alert]:not([hidden])")) waitingKeys.length = 0;
  while (waitingKeys.length > 0 && !isBusy()) (document.activeElement === typedBox() ? type : press)(waitingKeys.shift());
});

// A run reads the columns as they were last checked, so it must not start beside choices that were not.
addEventListener("change", ({ target }) => {
  if (!target.closest("[data-reading]")) return;
  target.form.querySelector("button").classList.add("primary");
  document.querySelector("#start button.primary")?.setAttribute("disabled", "");
  document.querySelector("#unchecked")?.removeAttribute("hidden");
});

for (const button of document.querySelectorAll("[data-copy]")) {
  button.hidden = false;
  button.addEventListener("click", async () => {
    const code = document.getElementById(button.dataset.copy);
    try {
      await navigator.clipboard.writeText(code.textContent);
      button.textContent = "Copied";
    } catch {
      // Only https and localhost have a clipboard.
      getSelection().selectAllChildren(code);
      button.textContent = document.execCommand("copy") ? "Copied" : "Selected";
    }
    setTimeout(() => (button.textContent = "Copy"), 2000);
  });
}
