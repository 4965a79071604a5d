// Finding and making elements. Text only ever becomes text nodes.

/**
 * The page's element with this id, which must be of this class.
 * @template {Element} T
 * @param {string} id
 * @param {new () => T} kind
 * @returns {T}
 */
export function byId(id, kind) {
  const found = document.getElementById(id);
  if (!(found instanceof kind)) throw new Error(`The page has no ${id}.`);
  return found;
}

/**
 * @template {keyof HTMLElementTagNameMap} K
 * @param {K} tag
 * @param {Record<string, string>} attributes
 * @param {(Node | string)[]} children
 * @returns {HTMLElementTagNameMap[K]}
 */
export function element(tag, attributes, ...children) {
  const made = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  made.append(...children);
  return made;
}

/**
 * Appends a new element.
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Element} parent
 * @param {Tag} tag
 */
export function addElement(parent, tag, className = "", text = "") {
  return parent.appendChild(element(tag, className ? { class: className } : {}, ...(text ? [text] : [])));
}

/**
 * @param {string} text
 * @param {() => void} onClick
 * @param {Record<string, string>} attributes
 */
export function button(text, onClick, attributes = {}) {
  const made = element("button", { type: "button", ...attributes }, text);
  made.addEventListener("click", onClick);
  return made;
}

/**
 * @param {string} id
 * @param {boolean} isShown
 */
export function show(id, isShown) {
  byId(id, HTMLElement).hidden = !isShown;
}

/**
 * @param {string} id
 * @param {(Node | string)[]} children
 */
export function fill(id, ...children) {
  byId(id, HTMLElement).replaceChildren(...children);
}

/**
 * @param {string} id
 * @param {() => void} act
 */
export function onClick(id, act) {
  byId(id, HTMLElement).addEventListener("click", act);
}

/**
 * Gives a chooser its options, as value and text.
 * @param {string} id
 * @param {[string, string][]} options
 * @param {string} chosen
 */
export function setOptions(id, options, chosen) {
  const select = byId(id, HTMLSelectElement);
  select.replaceChildren(...options.map(([value, text]) => new Option(text, value)));
  select.value = chosen;
}
