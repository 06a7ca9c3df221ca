// Conveniences only: every page works without this file.

document.documentElement.classList.add("scripted");

const all = (selector, root = document) => [...root.querySelectorAll(selector)];

async function ask(url, options) {
  const response = await fetch(url, { ...options, headers: { "x-in-place": "yes" } });
  return { response, page: new DOMParser().parseFromString(await response.text(), "text/html") };
}

// ---- Long forms are posted in place. That keeps the scroll position, and the secrets that no page is sent.

async function postInPlace(form, button) {
  const body = new URLSearchParams(new FormData(form, button));
  button.setAttribute("aria-busy", "true");
  try {
    const { response, page } = await ask(form.getAttribute("action"), { method: "POST", body });
    if (response.status === 204) return location.assign(response.headers.get("location"));
    if (!page.querySelector("form[data-in-place]")) return alert(page.getElementById("reason").textContent);
    replaceForm(form, page, button);
  } catch {
    alert(document.body.dataset.offline);
  }
  button.removeAttribute("aria-busy");
}

function replaceForm(form, page, button) {
  const secrets = typedSecrets(form, button);
  const unfolded = all("details[open][id]", form).map((fold) => fold.id);
  const position = scrollY;
  document.querySelector("main").replaceWith(page.querySelector("main"));
  for (const id of unfolded) document.getElementById(id)?.setAttribute("open", "");
  restoreSecrets(secrets);
  scrollTo(0, position);
  focusAfter(button);
  watch();
}

// Each is known by its place among its namesakes, since its own name changes when a row above it goes.
const kindOf = (input) => input.name.replace(/\.\d+\./g, ".");

function typedSecrets(form, button) {
  const removed = button.value.startsWith("remove:") && button.closest(".row");
  return all("[data-secret]", form)
    .filter((input) => input.value && !(removed && removed.contains(input)))
    .map((input) => ({ kind: kindOf(input), value: input.value }));
}

function restoreSecrets(secrets) {
  for (const input of all("[data-secret][data-typed]")) {
    const index = secrets.findIndex((secret) => secret.kind === kindOf(input));
    if (index < 0) continue;
    input.value = secrets.splice(index, 1)[0].value;
    for (const warning of all("[data-lost]", input.parentElement)) warning.remove();
  }
}

function focusAfter(button) {
  const refusal = document.getElementById("refusal");
  let target = document.getElementById(button.dataset.then || button.id);
  if (refusal) target = all("[aria-invalid]").find((input) => input.offsetParent) || refusal;
  else if (target?.matches(".rows")) target = all(":scope > .row", target).pop().querySelector("select, input:not([type=hidden])");
  target?.focus();
}

document.addEventListener("submit", (event) => {
  const form = event.target;
  if (!form.matches("[data-in-place]")) return;
  event.preventDefault();
  if (!form.querySelector("[aria-busy]")) postInPlace(form, event.submitter);
});

// ---- What is still running is read again until it ends.

let timer;

function watch(delay = 400) {
  clearTimeout(timer);
  const part = document.querySelector("[data-live]");
  if (!part) return;
  timer = setTimeout(async () => {
    if (!document.hidden) {
      const fresh = await ask(part.dataset.live).then(({ page }) => page.getElementById(part.id), () => null);
      if (fresh && fresh.outerHTML !== part.outerHTML) part.replaceWith(fresh);
    }
    watch(Math.min(delay * 1.4, 10000));
  }, delay);
}

// ---- Small things

document.addEventListener("click", async ({ target }) => {
  for (const menu of all("details.menu[open]")) if (!menu.contains(target)) menu.open = false;
  if (target.matches("[data-choose-all]")) for (const box of all("[name=names]")) box.checked = target.checked;
  if (target.matches("[data-copy]")) {
    const input = document.getElementById(target.dataset.copy);
    input.select();
    await navigator.clipboard.writeText(input.value);
    target.textContent = target.dataset.done;
  }
});

document.addEventListener("keydown", (event) => {
  if (event.key === "Escape") {
    for (const menu of all("details.menu[open]")) {
      menu.open = false;
      menu.querySelector("summary").focus();
    }
  }
  if (event.key === "Enter" && event.target.dataset.enter && !event.isComposing) {
    event.preventDefault();
    document.getElementById(event.target.dataset.enter).click();
  }
});

const currentLink = document.querySelector("nav [aria-current]");
if (currentLink?.getBoundingClientRect().right > innerWidth) currentLink.closest("nav").scrollTo(currentLink.offsetLeft - innerWidth / 3, 0);
watch();
