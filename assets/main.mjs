// The little that must run in the browser: the socket, the canvas, pointer input and uploads.
import "./theme.js";
import "./feed.js";
import "./stage.js";
import "./gestures.js";
import "./asset_list.js";
import "./upload.js";
import "./hold.js";
import "./imported.js";
