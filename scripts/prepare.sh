# npm runs this for `npm install` and `npm pack`, which need the build. It also runs it, in silence, while the first
# `npx hookline` in a clone links the clone into npx's cache. A Ctrl-C or a failure then would break that link for good.
if [ "$npm_command" != exec ]; then
  exec npm run build
fi
# npx links only a command that exists.
[ -f dist/hookline.js ] || { mkdir -p dist && cp scripts/build-first.js dist/hookline.js; }
