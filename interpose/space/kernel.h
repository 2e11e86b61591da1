#pragma once

#include "interpose/space/pages.h"
