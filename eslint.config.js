import js from "@eslint/js";
import globals from "globals";

const markup = ["innerHTML", "outerHTML", "insertAdjacentHTML", "setHTMLUnsafe", "srcdoc"];
const unjoinable = [
  "ExportNamedDeclaration > VariableDeclaration[kind!='const']",
  "ExportNamedDeclaration > VariableDeclaration[declarations.length>1]",
  "ExportNamedDeclaration > VariableDeclaration > VariableDeclarator[id.type!='Identifier']",
  "ExportSpecifier, ExportDefaultDeclaration, ExportAllDeclaration",
  "ImportDefaultSpecifier, ImportNamespaceSpecifier, ImportExpression",
  "ImportDeclaration[specifiers.length=0]",
];

export default [
  { ignores: ["build*/"] },
  js.configs.recommended,
  {
    languageOptions: { globals: globals.browser },
    rules: {
      eqeqeq: "error",
      "max-len": ["error", { code: 99 }],
      "max-lines": ["error", { max: 400 }],
      "max-lines-per-function": ["error", { max: 70 }],
      "no-eval": "error",
      "no-new-func": "error",
      "no-var": "error",
      "prefer-const": "error",
      "no-restricted-properties": [
        "error",
        ...markup.map((property) => ({ property, message: "Text from a trace is never markup." })),
      ],
    },
  },
  {
    files: ["web/**"],
    rules: {
      "no-restricted-syntax": [
        "error",
        ...unjoinable.map((selector) => ({
          selector,
          message: "The modules could not be joined; see the end of docs/view-api.md.",
        })),
      ],
    },
  },
  { files: ["tests/**", "bench/**"], languageOptions: { globals: globals.node } },
];
