/** How each of the API's own paths begins. */
const OWN_PATH = /^\/(?:(?:api|v2|admin|portal|assets|docs|guide|guide\.md|openapi\.json|healthz|readyz)(?:[/?]|$)|$)/;

/**
 * Some proxies take the path of `HOOKLINE_PUBLIC_URL` off a request, and others cannot, so both forms are answered.
 * That path may be `/api` or `/admin` too, which is why it is taken off only when one of our own follows it.
 */
export function withoutPublicPath(url: string, publicPath: string): string {
  if (!publicPath || !url.startsWith(publicPath)) return url;
  const rest = url.slice(publicPath.length);
  if (rest === '') return OWN_PATH.test(url) ? url : '/';
  return OWN_PATH.test(rest) ? rest : url;
}
