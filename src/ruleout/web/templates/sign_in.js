"use strict";
// A server is never told the address's fragment, but a redirect inherits it from the form's.
document.forms[0].action += location.hash;
