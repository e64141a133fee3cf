export { startApi, type ApiOptions } from './server.ts';
export { Provider } from './sign-on/provider.ts';
