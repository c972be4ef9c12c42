// Run from the repository's root, so that it reaches the cockpit's source.

import js from "@eslint/js";
import globals from "globals";

const PARSES_MARKUP = "/^(innerHTML|outerHTML|insertAdjacentHTML|setHTMLUnsafe|srcdoc|createContextualFragment)$/";

export default [
  js.configs.recommended,
  {
    rules: {
      eqeqeq: "error",
      "no-eval": "error",
      "no-var": "error",
      "prefer-const": "error",
      "no-restricted-syntax": [
        "error",
        { selector: `Identifier[name=${PARSES_MARKUP}]`, message: "Build elements, so that text stays text." },
      ],
    },
  },
  { files: ["src/**"], languageOptions: { globals: { ...globals.browser, Plotly: "readonly" } } },
  { files: ["tests/**"], languageOptions: { globals: { ...globals.node, ...globals.browser } } },
];
