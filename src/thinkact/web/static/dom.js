// Every element is made here. A string becomes a text node, and nothing is ever parsed as markup.

/** `h("a.quiet", {href, onclick}, ...children)`. Attributes and children that are off are left out. */
export function h(selector, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElement(tag);
  if (classes.length) element.className = classes.join(" ");
  const attributes = children[0]?.constructor === Object ? children.shift() : {};
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (value != null && value !== false) element.setAttribute(name, value);
  }
  return fill(element, children);
}

export function fill(element, ...children) {
  element.replaceChildren();
  for (const child of children.flat(Infinity)) if (child) element.append(child);
  return element;
}

export const field = (label, control) => h("label.field", h("span", label), control);
export const button = (label, onclick) => h("button", { type: "button", onclick }, label);
export const badge = (status) => h("span.badge", { "data-status": status }, status);

/** Only inline raster images are shown: to fetch an address would tell its owner what it holds. */
export function pictures(images = []) {
  return images.map(({ url }) =>
    /^data:image\/(png|jpeg|gif|webp);base64,/.test(url)
      ? h("img.picture", { src: url, alt: "An image in this message" })
      : h("p.quiet", `Image not loaded: ${url.slice(0, 200)}`),
  );
}

/** What the address says after its `#`. */
export const place = () => new URLSearchParams(location.hash.slice(1));
export const linkTo = (parameters) => `#${new URLSearchParams(parameters)}`;
