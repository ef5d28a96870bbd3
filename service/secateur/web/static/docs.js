// Swagger UI, in the reader's light or dark.
const dark = matchMedia("(prefers-color-scheme: dark)");
dark.onchange = () => document.documentElement.classList.toggle("dark-mode", dark.matches);
dark.onchange();

SwaggerUIBundle({
  url: `${location.origin}/openapi.yaml`,
  dom_id: "#swagger",
  deepLinking: true,
  validatorUrl: null, // the default is a service on another host
});
