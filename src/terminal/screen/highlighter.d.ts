/** What we use of highlight.js. Its own types bring in the DOM's, which replace Deno's for the whole program. */
declare const hljs: {
  getLanguage(name: string): object | undefined;
  highlight(code: string, options: { language: string }): { value: string };
};
export default hljs;
