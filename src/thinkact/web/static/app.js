// The served page's entry point. The address says what is shown: `#run=ID`, and `&beside=ID`.

import { get, keepToken, token } from "./api.js";
import { fill, h, linkTo, place } from "./dom.js";
import { askForm, signInForm } from "./forms.js";
import { refreshList } from "./list.js";
import { LiveRun } from "./live.js";

const LIST_REFRESH_MS = 5000;
const main = document.getElementById("main");
const menu = document.getElementById("menu");
let leaving = new AbortController();

function leave({ signedIn }) {
  leaving.abort();
  leaving = new AbortController();
  document.body.classList.toggle("signed-out", !signedIn);
  menu.ariaExpanded = "false";
  return leaving.signal;
}

function show(page) {
  fill(main, page).scrollTop = 0;
  (main.querySelector(".start :is(textarea, input)") ?? main).focus();
}

function signIn() {
  leave({ signedIn: false });
  show(signInForm(Boolean(token()), route));
}

function follow(id, signal) {
  const live = new LiveRun(id, signal);
  live.addEventListener("status", refreshList);
  return live;
}

function comparison(ids, signal) {
  const runs = ids.map((id) => follow(id, signal));
  const [left, right] = runs.map((live) => live.view.tree);
  const mark = () => {
    left.markDifferences(right);
    right.markDifferences(left);
  };
  const sides = runs.map((live, n) => {
    live.addEventListener("draw", mark);
    const link = h("a.side", { href: linkTo({ run: live.id }) }, n ? "Fork" : "Original");
    return h("div", link, live.view.element);
  });
  return h("div.comparison", sides);
}

async function route() {
  const wanted = place();
  if (wanted.has("token")) {
    keepToken(wanted.get("token"));
    wanted.delete("token");
    history.replaceState(null, "", linkTo(wanted));
  }
  if (!/^[ -~]+$/.test(token() ?? "")) return signIn(); // a header can carry nothing else
  const signal = leave({ signedIn: true });
  refreshList();
  const [id, beside] = [wanted.get("run"), wanted.get("beside")];
  if (id) return show(beside ? comparison([beside, id], signal) : follow(id, signal).view.element);
  const page = await get("agents").then(
    ({ agents }) => askForm(agents),
    (error) => h("section.start", h("p.error", { role: "alert" }, error.message)),
  );
  if (!signal.aborted) show(page);
}

menu.onclick = () => (menu.ariaExpanded = menu.ariaExpanded === "false");
addEventListener("click", ({ target }) => target.closest("a") && (menu.ariaExpanded = "false"));
addEventListener("hashchange", route);
addEventListener("unauthorized", signIn);
setInterval(() => {
  if (!document.hidden && !document.body.matches(".signed-out")) refreshList();
}, LIST_REFRESH_MS);
route();
