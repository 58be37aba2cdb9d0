// Every page works without this script. It keeps a page up to date, sends a form
// once, keeps typed text, and adds a few keys.
"use strict";

const main = document.querySelector("main");
const pause = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

// showPage patches this page to match another, and reports whether that is a page of ours.
// With afresh, nothing that was typed or ticked is kept.
function showPage(html, afresh) {
  const next = new DOMParser().parseFromString(html, "text/html");
  if (!next.querySelector("main")) return false;
  if (afresh) main.replaceChildren();
  patch(main, next.querySelector("main"));
  document.title = next.title;
  prepare();
  return true;
}

let shownAt = new Date();

// showContact says on the page if the server has stopped answering.
function showContact(reached) {
  const notice = document.getElementById("offline");
  if (reached) shownAt = new Date();
  else if (notice.hidden) notice.querySelector("time").textContent = shownAt.toLocaleTimeString();
  notice.hidden = reached;
}

let shownHTML;

async function refresh() {
  try {
    const response = await fetch(location.origin + location.pathname + location.search, { cache: "no-cache", signal: AbortSignal.timeout(15000) });
    const html = await response.text();
    // A page that answered a form has no address to get, and one that is gone says so.
    const usable = response.ok || response.status === 404;
    showContact(response.status === 405 || (usable && (html === shownHTML || showPage(html))));
    if (usable) shownHTML = html;
  } catch {
    showContact(false);
  }
}

async function follow() {
  for (;;) {
    await pause(main.querySelector(".running, .queued") ? 1500 : 3000);
    if (!document.hidden && main.hasAttribute("data-live")) await refresh();
  }
}

// A browser shows a page that it goes back to as it was, which may no longer be true.
addEventListener("pageshow", (event) => {
  for (const form of document.querySelectorAll("form[aria-busy]")) form.removeAttribute("aria-busy");
  const returned = event.persisted || performance.getEntriesByType("navigation")[0]?.type === "back_forward";
  if (returned && !main.querySelector("form[data-in-place]")) refresh();
  prepare();
});

// sendInPlace shows the answer to a form with no new page, so that Back never has to send it again.
async function sendInPlace(form, submitter) {
  const body = new URLSearchParams(new FormData(form, submitter));
  try {
    const response = await fetch(location.origin + form.getAttribute("action"), { method: "POST", body });
    showContact(showPage(await response.text(), form.hasAttribute("data-afresh")));
    const address = main.querySelector("form[data-in-place]")?.dataset.inPlace;
    if (address) history.replaceState(null, "", address);
  } catch {
    showContact(false);
  }
  form.removeAttribute("aria-busy");
  dispatchEvent(new Event("answered"));
}

addEventListener("submit", (event) => {
  const form = event.target;
  if (event.defaultPrevented || form.method !== "post") return;
  if (form.hasAttribute("aria-busy")) return event.preventDefault();
  form.setAttribute("aria-busy", "true");
  if (form.hasAttribute("data-in-place")) {
    event.preventDefault();
    sendInPlace(form, event.submitter);
  }
});

// The reader may stop a page from loading, and then send its form again.
window.navigation?.addEventListener("navigateerror", () => {
  document.querySelector("form[aria-busy]:not([data-in-place])")?.removeAttribute("aria-busy");
});

// offerModels lists, beside a version's name, the models that the name has. A tag means what callers get, until a model is chosen.
function offerModels(input) {
  const [name, which] = input.value.trim().split("@");
  const models = [...input.list.options].find((option) => option.value === name)?.dataset.models;
  if (!models) return;
  const select = input.form.elements[input.name + "_model"], chosen = /\D/.test(which ?? "") ? "" : select.value;
  select.replaceChildren(select.options[0], ...JSON.parse(models).map((model) => new Option(model)));
  select.value = JSON.parse(models).includes(chosen) ? chosen : "";
}

addEventListener("input", ({ target }) => {
  if (target.matches("[list=refs]")) offerModels(target);
  if (target.matches("[data-keep]")) sessionStorage.setItem(target.name, target.value);
});

const matrixCells = ".matrix td > a";

// prepare restores typed text, and makes a matrix one stop for the Tab key.
function prepare() {
  for (const field of main.querySelectorAll("[data-keep]")) field.value ||= sessionStorage.getItem(field.name) ?? "";
  const cells = [...main.querySelectorAll(matrixCells)];
  const stop = cells.find((cell) => cell.getAttribute("tabindex") === "0") ?? cells[0];
  for (const cell of cells) cell.tabIndex = cell === stop ? 0 : -1;
}

// nextCell returns the filled cell that an arrow key leads to: the next along the rows, or the nearest in the next row that has any.
function nextCell(cell, key) {
  const cells = [...main.querySelectorAll(matrixCells)], at = cells.indexOf(cell);
  const row = (c) => c.closest("tr").rowIndex, distance = (c) => Math.abs(c.parentNode.cellIndex - cell.parentNode.cellIndex);
  const nearest = (others) => others.filter((c) => row(c) === row(others[0])).sort((a, b) => distance(a) - distance(b))[0];
  return {
    ArrowLeft: cells[at - 1], ArrowRight: cells[at + 1], Home: cells[0], End: cells.at(-1),
    ArrowUp: nearest(cells.filter((c) => row(c) < row(cell)).reverse()), ArrowDown: nearest(cells.filter((c) => row(c) > row(cell))),
  }[key];
}

addEventListener("keydown", (event) => {
  if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) event.target.form?.requestSubmit();
  const next = event.target.matches?.(matrixCells) && !event.altKey && !event.metaKey && nextCell(event.target, event.key);
  if (!next) return;
  event.preventDefault();
  event.target.tabIndex = -1;
  next.tabIndex = 0;
  next.focus();
});

// The link that serve prints has given the browser its cookie, and the token need not stay in the address bar or the history.
const address = new URL(location);
if (address.searchParams.has("token")) {
  address.searchParams.delete("token");
  history.replaceState(null, "", address);
}

follow();
