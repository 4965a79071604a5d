import { embeddedSource } from "./source_embedded.js";
import { serverSource } from "./source_server.js";

/**
 * The data in the page, or else the server that the page came from.
 * @returns {import("./types.js").Source}
 */
export function openSource() {
  const parts = [...document.querySelectorAll("script[data-part]")];
  if (parts.length === 0) return serverSource();
  return embeddedSource((number) => parts[number].textContent ?? "");
}
