import { testPlugin } from '../suite/suite.js';
import { install } from './driver.js';

testPlugin(install);
