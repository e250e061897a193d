// Light or dark: as the URL says, or else as the system does.

import { isDark } from "../core/colours.js";

/** @import { Address } from "../core/address.js" */

/** @param {Address} address */
export function followTheme(address) {
  const system = matchMedia("(prefers-color-scheme: dark)");
  address.onChange(apply);
  system.addEventListener("change", () => address.set({}));
  apply();

  function apply() {
    document.documentElement.dataset.theme = address.choice(
      "theme",
      system.matches ? ["dark", "light"] : ["light", "dark"],
    );
  }
}

/** @param {Address} address */
export function switchTheme(address) {
  address.set({ theme: isDark() ? "light" : "dark" });
}
