import js from "@eslint/js";
import { defineConfig, globalIgnores } from "eslint/config";
import globals from "globals";

const message = "Recognized text, corrections and file names must stay text.";
const parsingMarkup = ["innerHTML", "outerHTML", "insertAdjacentHTML", "setHTMLUnsafe"];

export default defineConfig([
  globalIgnores(["*", "!src", "**/vendor"]),
  {
    files: ["src/inkread/service/static/**/*.js"],
    extends: [js.configs.recommended],
    languageOptions: { globals: globals.browser },
    rules: {
      eqeqeq: "error",
      "prefer-const": "error",
      "no-restricted-properties": ["error", ...parsingMarkup.map((property) => ({ property, message }))],
    },
  },
]);
