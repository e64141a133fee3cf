import { StrictMode } from 'react';
import { createRoot } from 'react-dom/client';
import { ROOT } from './api/root.ts';
import { ignoreHeldEnter, ignoreSecondClick } from './components/double-click.ts';
import { Console } from './console/Console.tsx';
import { Portal } from './portal/Portal.tsx';
import './styles/index.css';

// A page that was opened past the proxy moves under the same path, where the console's cookie counts.
if (![`${ROOT}/portal`, `${ROOT}/admin`].some((path) => location.pathname.startsWith(path)))
  history.replaceState(null, '', ROOT + location.pathname + location.search + location.hash);

addEventListener('click', ignoreSecondClick, { capture: true });
addEventListener('keydown', ignoreHeldEnter, { capture: true });

createRoot(document.getElementById('root')!).render(
  <StrictMode>{location.pathname.startsWith(`${ROOT}/portal`) ? <Portal /> : <Console />}</StrictMode>,
);
