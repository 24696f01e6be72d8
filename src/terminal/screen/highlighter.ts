// @ts-types="./highlighter.d.ts"
export { default } from "highlight.js/lib/common";
